import hashlib
import zipfile

import pytest

from workspace import Workspace


@pytest.fixture(scope="module")
def members(qualified_project, tmp_path_factory):
    project = qualified_project.copy_to(tmp_path_factory.mktemp("bundle") / "project")
    project.cli("bundle")
    with zipfile.ZipFile(project / "results/evidence.zip") as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


@pytest.fixture
def verify(tmp_path):
    """Check a bundle in a folder with no project."""
    reviewer = Workspace(tmp_path / "reviewer")
    reviewer.root.mkdir()

    def verify(members, *, expect, rehash=False, keep_bytes=None):
        if rehash:
            lines = [
                f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in members.keys() - {"SHA256SUMS"}
            ]
            members = members | {"SHA256SUMS": "".join(lines)}
        with zipfile.ZipFile(reviewer / "evidence.zip", "w") as bundle:
            for name, content in members.items():
                bundle.writestr(name, content)
        (reviewer / "evidence.zip").write_bytes((reviewer / "evidence.zip").read_bytes()[:keep_bytes])
        return reviewer.cli("bundle", "--verify", "evidence.zip", expect=expect).output

    return verify


def test_a_bundle_verifies_without_a_checkout(members, verify):
    assert {"params.yaml", "results/report.html", "results/interval/audit.json"} < members.keys()
    assert "Verdict: PASS" in verify(members, expect=0)


def test_a_change_to_any_file_is_caught(members, verify):
    for name in members.keys() - {"SHA256SUMS"}:
        assert name in verify(members | {name: members[name] + b" "}, expect=2)


def test_a_changed_summary_with_new_checksums_is_caught(members, verify):
    output = verify(members | {"results/interval/summary.csv": b"all is well"}, rehash=True, expect=1)
    assert "match no run in the ledger" in output


def test_a_dropped_entry_with_new_checksums_is_caught(members, verify):
    for dropped in (name for name in members if name.startswith("ledger/")):
        assert "NOT SOUND" in verify({k: v for k, v in members.items() if k != dropped}, rehash=True, expect=1)


def test_a_flag_typed_into_the_manifest_is_caught(members, verify):
    manifest = members["manifest.json"].replace(b'"flags": {', b'"flags": {"other_qualified": true,')
    assert "does not give" in verify(members | {"manifest.json": manifest}, rehash=True, expect=1)


@pytest.mark.parametrize("keep_bytes", [0, 1000, -10])
def test_a_truncated_bundle(members, verify, keep_bytes):
    assert "truncated or malformed" in verify(members, keep_bytes=keep_bytes, expect=2)


def test_another_kind_of_zip(verify):
    assert "not a gazeproof bundle" in verify({"notes.txt": b""}, expect=2)


@pytest.mark.parametrize(
    "name", ["../escaped", "{outside}/escaped", "ledger/../../escaped", "..\\escaped", ".git/config"]
)
def test_a_bundle_cannot_write_outside_its_folder(members, verify, tmp_path, monkeypatch, name):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert "not a plain name" in verify(members | {name.format(outside=tmp_path): b""}, rehash=True, expect=2)
    assert not list(tmp_path.rglob("*escaped"))


def test_a_bundles_ledger_can_be_imported(qualified_project, members, verify, new, tmp_path):
    verify(members, expect=0)
    new.cli("ledger", "import", tmp_path / "reviewer/evidence.zip")
    assert new.entries() == qualified_project.entries()
