import hashlib
import json
import re
import socket

import pytest
import rfc8785

from workspace import Workspace


def append_on_branch(project, branch, blocks):
    project.git("switch", "--quiet", "--create", branch, "main")
    project.edit("params.yaml", "blocks: 600", f"blocks: {blocks}")
    project.cli("freeze")
    project.git("checkout", "--", "params.yaml")
    project.commit()


def test_entries_are_canonical_in_toto_statements_named_by_their_hash(passing):
    for path in (passing / "ledger").iterdir():
        content = path.read_bytes()
        assert path.stem == hashlib.sha256(content).hexdigest()
        assert rfc8785.dumps(json.loads(content)) == content
        assert json.loads(content).keys() == {"_type", "subject", "predicateType", "predicate"}
        assert not re.search(r'"/|pytest-of', content.decode())
        assert f'"{socket.gethostname()}"' not in content.decode()


def test_a_run_entry_holds_its_commit_hashes_and_jobs(passing):
    ((name, run),) = passing.entries("run").items()
    assert (run.provenance.commit, run.provenance.dirty) == (passing.git("rev-parse", "HEAD~"), False)
    assert (str(run.jobs), run.protocol_committed_first) == ("2/2", True)
    shown = json.loads(passing.cli("ledger", "show", name[:8]).output)
    for subject in shown["subject"]:
        content = (passing / "results/interval" / subject["name"]).read_bytes()
        assert subject["digest"] == {"sha256": hashlib.sha256(content).hexdigest()}
    kinds = [line.split()[2] for line in passing.cli("ledger", "log").output.splitlines()]
    assert kinds == ["audit", "run", "protocol", "protocol"]


def test_a_protocol_that_was_not_committed_first_is_recorded_as_such(new):
    new.cli("run", "interval", "--workers", 1)
    assert [run.protocol_committed_first for run in new.entries("run").values()] == [False]


@pytest.mark.parametrize(("imitated", "runner", "run_id"), [("", "github", "42"), ("true", "local", "local-")])
def test_github_runs_are_told_from_imitations(new, monkeypatch, imitated, runner, run_id):
    variables = {"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "42", "GITHUB_RUN_ATTEMPT": "2", "ACT": imitated}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    new.cli("gate", "--record", expect=1)
    (decision,) = new.entries().values()
    assert decision.provenance.runner == runner
    assert decision.provenance.run_id.startswith(run_id)


def rehash(path):
    content = path.read_bytes().replace(b'"time":"2', b'"time":"1')
    path.unlink()
    path.with_stem(hashlib.sha256(content).hexdigest()).write_bytes(content)


DAMAGE = {
    "edit": lambda path: path.write_bytes(path.read_bytes().replace(b'"time":"2', b'"time":"1')),
    "edit and rehash": rehash,
    "truncate": lambda path: path.write_bytes(path.read_bytes()[:100]),
    "remove": lambda path: path.unlink(),
    "rename": lambda path: path.rename(path.with_stem("0" * 64)),
    "hide": lambda path: path.rename(path.with_name(f".{path.name}")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_each_entry_is_caught_even_once_committed(passing, damage):
    sound = passing.git("rev-parse", "HEAD")
    for name in passing.entries():
        DAMAGE[damage](passing / f"ledger/{name}.json")
        assert name in passing.cli("ledger", "verify", expect=1).output
        passing.commit()
        assert name in passing.cli("ledger", "verify", expect=1).output
        passing.git("reset", "--quiet", "--hard", sound)


@pytest.mark.parametrize("damage", ["edit", "remove", "rename"])
def test_restoring_an_entry_heals_the_ledger(passing, damage):
    DAMAGE[damage](passing / f"ledger/{list(passing.entries())[-1]}.json")
    passing.commit()
    passing.git("revert", "--no-edit", "HEAD")
    passing.cli("ledger", "verify")


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b'{"_type":"other"}', b"\xff\xfe"])
def test_a_malformed_entry_is_named_and_blocks_appending(passing, content):
    name = hashlib.sha256(content).hexdigest()
    (passing / f"ledger/{name}.json").write_bytes(content)
    assert f"{name}.json is malformed" in passing.cli("ledger", "verify", expect=1).output
    assert "is malformed" in passing.cli("ledger", "show", name, expect=2).output
    assert "is malformed" in passing.cli("run", "interval", expect=2).output


@pytest.mark.parametrize("squash", [False, True])
def test_two_branches_that_both_append_merge_and_verify(passing, squash):
    append_on_branch(passing, "one", 700)
    append_on_branch(passing, "two", 800)
    passing.git("merge", "--squash" if squash else "--no-edit", "one")
    passing.commit()
    passing.git("branch", "-D", "one")
    assert passing.cli("ledger", "verify").output.count("Head:") == 2
    passing.make()
    assert len(list(passing.entries("protocol").values())[-1].predecessors) == 2
    assert passing.cli("ledger", "verify").output.count("Head:") == 1
    passing.assert_passes()


def test_a_merge_that_discards_a_branchs_entries_is_caught(passing):
    append_on_branch(passing, "one", 700)
    append_on_branch(passing, "two", 800)
    passing.git("merge", "--strategy=ours", "--no-edit", "one")
    assert "was committed and is now missing" in passing.cli("ledger", "verify", expect=1).output


def test_a_kept_head_catches_what_shallow_history_hides(passing, tmp_path):
    head = list(passing.entries())[-1]
    passing.cli("ledger", "verify", "--since", head)
    (passing / f"ledger/{head}.json").unlink()
    passing.commit()
    passing.git("clone", "--quiet", "--depth=1", passing.root.as_uri(), str(tmp_path / "shallow"))
    shallow = Workspace(tmp_path / "shallow")
    assert "history is shallow" in shallow.cli("ledger", "verify").output
    assert "is not in this ledger" in shallow.cli("ledger", "verify", "--since", head, expect=1).output


def test_import_adds_all_entries_or_none(new, passing):
    assert "4 of 4 entries were new" in new.cli("ledger", "import", passing.root).output
    assert "0 of 4 entries were new" in new.cli("ledger", "import", passing / "ledger").output
    passing.cli("gate", "--record")
    (passing / "ledger/stray.json").write_text("{}")
    assert "nothing was imported" in new.cli("ledger", "import", passing.root, expect=2).output
    assert len(new.entries()) == 4


def test_verify_says_how_to_fetch_a_parent_from_another_branch(passing):
    append_on_branch(passing, "trial", 700)
    passing.cli("gate", "--record", expect=1)
    passing.git("switch", "--quiet", "main")
    passing.shell("sh", "-c", re.search("git cat-file.*", passing.cli("ledger", "verify", expect=1).output)[0])
    passing.cli("ledger", "verify")
