import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

SCRIPTS = [".ci/install-tools", ".ci/test-container", ".github/scripts/*", "container/*"]


@pytest.mark.parametrize(
    ("program", "options", "patterns"),
    [
        ("actionlint", [], [".github/workflows/*"]),
        ("zizmor", ["--offline", "--strict-collection"], [".github/workflows/*", ".github/actions/*/*"]),
        ("hadolint", ["--failure-threshold=style"], ["Dockerfile"]),
        ("shellcheck", [], SCRIPTS),
    ],
)
def test_linter_is_clean(repository, program, options, patterns):
    found = shutil.which(program, path=Path(sys.executable).parent) or shutil.which(program)
    if not found:
        pytest.skip(f"{program} is not installed: see .ci/install-tools")
    files = [path for pattern in patterns for path in repository.glob(pattern)]
    done = subprocess.run([found, *options, *files], cwd=repository, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_actions_and_the_base_image_are_pinned_by_hash(repository):
    text = "".join(path.read_text() for path in repository.glob(".github/**/*.yml"))
    pins = dict.fromkeys(re.findall(r"uses: (\w\S+)", text))
    assert pins and all(re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", pin) for pin in pins)
    assert len({pin.partition("@")[0] for pin in pins}) == len(pins), "one action has two pins"
    assert re.search(r"^ARG BASE=\S+@sha256:[0-9a-f]{64}$", (repository / "Dockerfile").read_text(), re.MULTILINE)


def test_the_lock_gives_every_python_the_same_numerical_libraries(repository):
    """Their versions are part of the code digest, so a contract job's receipt would be foreign otherwise."""
    names = re.findall(r"^(numpy|scipy|pandas|formulaic)==", (repository / "requirements.lock").read_text(), re.M)
    assert sorted(names) == ["formulaic", "numpy", "pandas", "scipy"]


def test_the_build_context_has_every_file_that_the_wheel_ships(repository):
    build = tomllib.loads((repository / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    allowed = re.findall(r"^!(.+)", (repository / ".dockerignore").read_text(), re.MULTILINE)
    for source in build["targets"]["wheel"]["force-include"]:
        assert any(Path(source).is_relative_to(path) for path in allowed), source
