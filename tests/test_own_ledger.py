from gazeproof.evidence.entries import Frozen
from gazeproof.evidence.history import verify_ledger
from gazeproof.evidence.project import Project
from gazeproof.evidence.protocol import Protocol


def test_this_repositorys_ledger_is_intact(repository):
    check = verify_ledger(repository)
    assert check.ledger.entries
    assert check.problems == []


def test_every_stored_protocol_still_has_its_hash(repository):
    ledger = verify_ledger(repository).ledger
    for study in Project.load(repository).protocols:
        versions = ledger.about(study, Frozen).values()
        assert versions
        assert all(Protocol.from_document(version.document).digest(study) == version.digest for version in versions)
