"""The files that a new project starts from: the repository's own, which pyproject.toml packs into the wheel."""

import tomllib
from pathlib import Path, PurePosixPath

PACKAGE = Path(__file__).parents[1]
SHIPPED = "gazeproof/scaffold/shipped"


def read_tree(path: Path, name: str) -> dict[str, bytes]:
    """A file, or the files below a folder, under another name."""
    files = [path] if path.is_file() else sorted(path.rglob("*"))
    return {
        str(PurePosixPath(name, *file.relative_to(path).parts)): file.read_bytes()
        for file in files
        if file.is_file() and "__pycache__" not in file.relative_to(path).parts
    }


def read_templates() -> dict[str, bytes]:
    """By their paths in gazeproof's repository."""
    if (PACKAGE.parent / SHIPPED).is_dir():
        return read_tree(PACKAGE.parent / SHIPPED, "")
    # An editable install runs from the repository.
    repository = PACKAGE.parents[1]
    build = tomllib.loads((repository / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]["build"]
    templates: dict[str, bytes] = {}
    for source in build["targets"]["wheel"]["force-include"]:
        templates |= read_tree(repository / source, source)
    return templates
