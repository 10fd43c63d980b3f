"""Follows a page of the manual as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from workspace import ON_PATH


def code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def follow(blocks, folder):
    """Runs `sh` and `python`, applies `diff`, and expects each line of `text` in the last output.

    Returns all the output, and the folder in which the reader ends up.
    """

    def run(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=folder, env=os.environ | ON_PATH, check=False, **pipes)
        assert done.returncode == 0, done.stdout
        return done.stdout

    outputs = [""]
    for language, text in blocks:
        if language == "sh":
            outputs.append(run("bash", "-ec", f"{text}pwd"))
            folder = Path(outputs[-1].splitlines()[-1])
        elif language == "python":
            outputs.append(run(sys.executable, "-c", text))
        elif language == "diff":
            name, old, new = text.splitlines()
            path = folder / name.removeprefix("--- ")
            assert old[1:] in path.read_text()
            path.write_text(path.read_text().replace(old[1:], new[1:]))
        elif language == "text":
            assert all(line in outputs[-1] for line in text.splitlines()), outputs[-1]
    return "".join(outputs), folder
