"""A protocol bound to today's code: all that a worker on any machine needs to simulate some of its blocks."""

import importlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from gazeproof.errors import InputError
from gazeproof.evidence.code import study_code
from gazeproof.evidence.project import Project
from gazeproof.evidence.protocol import PILOT_SEED_OFFSET, Protocol
from gazeproof.evidence.simulate import Design, simulate
from gazeproof.evidence.study import Oracle, Study

TARGET_CHUNKS = 128
RECORDS_PER_CHUNK = 20_000

# Python imports a module once, so a long-lived worker may hold older code than the disk does.
_imported: dict[Path, int] = {}


class CodeChanged(InputError):
    """The code that ran is not, or may not be, the code that was hashed."""


@dataclass(frozen=True)
class Plan:
    root: Path
    study: str
    protocol: Protocol
    code_digest: str
    pilot: bool = False

    @classmethod
    def of(cls, project: Project, study: str) -> Self:
        protocol = project.protocol(study)
        return cls(project.root, study, protocol, study_code(protocol.module, project.root).digest)

    @property
    def protocol_digest(self) -> str:
        return self.protocol.digest(self.study)

    @property
    def design(self) -> Design:
        cells = [
            (label, cell.levels, dict(sorted(cell.blocks.items())))
            for label, cell in sorted(self.protocol.grid.items())
        ]
        return Design(self.protocol.seed + self.pilot * PILOT_SEED_OFFSET, self.protocol.settings, cells)

    @property
    def chunks(self) -> list[range]:
        """The units of work and of storage. They depend on the protocol alone, so the bytes do too."""
        cells = self.protocol.grid.values()
        blocks = max(max(cell.blocks.values()) for cell in cells)
        per_block = sum(len(cell.blocks) for cell in cells)
        size = max(1, min(-(-blocks // TARGET_CHUNKS), RECORDS_PER_CHUNK // per_block))
        return [range(start, min(start + size, blocks)) for start in range(0, blocks, size)]

    def check_code(self) -> None:
        code = study_code(self.protocol.module, self.root)
        if code.digest != self.code_digest:
            raise CodeChanged(
                f"the code of {self.study} has the digest {code.digest[:12]} here, not {self.code_digest[:12]}:"
                " a source file was edited during the run, or a worker has other code or library versions"
            )
        for path, moment in code.modified.items():
            if _imported.setdefault(path, moment) != moment:
                raise CodeChanged(f"{path.name} was edited after it was loaded")

    def load(self) -> Study:
        self.check_code()
        if str(self.root) not in sys.path:
            sys.path.insert(0, str(self.root))
        module = self.protocol.module
        try:
            study = getattr(importlib.import_module(module), "study", None)
        except Exception as error:
            raise InputError(f"the module {module} cannot be imported: {type(error).__name__}: {error}") from error
        if not isinstance(study, Study):
            raise InputError(f"the module {module} has no `Study` named `study`")
        for name, method in self.protocol.methods.items():
            key = f"params.yaml: {self.study}.methods.{name}"
            if name not in study.methods:
                raise InputError(f"{key}: {module} has no such method. It has: {', '.join(study.methods)}")
            if isinstance(study.methods[name], Oracle) != (method.role == "oracle"):
                raise InputError(f"{key}.role: must be `oracle` exactly when the method is given the truth")
        return study

    def simulate(self, blocks: range) -> tuple[pa.Table, pa.Table]:
        study = self.load()
        # The number of threads changes the last bits of a matrix product.
        threadpool_limits(1)
        # Once it has freed a large block, glibc reuses memory for temporaries instead of faulting in new pages.
        np.empty(30 * 2**20, np.uint8)
        tables = simulate(study, self.design, blocks)
        self.check_code()
        return tables
