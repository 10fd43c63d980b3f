"""A new project."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    published: Annotated[bool, typer.Option("--published", help="The published studies, not an example.")] = False,
) -> None:
    """Make a project for your own study.

    It holds an example study with its second implementation, the DVC pipeline, a Dockerfile and release workflows.

    \b
    gazeproof init my-study && cd my-study && dvc repro
    gazeproof init reproduction --published
    """
    from gazeproof.scaffold.project import create_project

    create_project(folder, published=published)
    print(f"Made a project. Next: cd {shlex.quote(str(folder))} && dvc repro")
    if published:
        print("It reproduces numbers and qualifies no method, so its verdict is HOLD: read the column `reproduced`.")
    else:
        print("That freezes params.yaml. To start with your own study, edit it and the two Python files first.")
