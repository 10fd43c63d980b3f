"""Eye-tracking methods whose error rates are checked, audited and recorded."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeproof.api.bands import fit_bands
    from gazeproof.api.changepoint import find_changepoint
    from gazeproof.api.pupil import audit_pupil, fit_pupil, simulate_pupil
    from gazeproof.api.selection import fit_selection
    from gazeproof.errors import InputError, Refusal
    from gazeproof.tables.read import read_table

__all__ = [
    "InputError",
    "Refusal",
    "audit_pupil",
    "find_changepoint",
    "fit_bands",
    "fit_pupil",
    "fit_selection",
    "read_table",
    "simulate_pupil",
]

# Imported on first use, so that the command line and its workers start quickly.
_HOMES = {
    "InputError": "errors",
    "Refusal": "errors",
    "audit_pupil": "api.pupil",
    "find_changepoint": "api.changepoint",
    "fit_bands": "api.bands",
    "fit_pupil": "api.pupil",
    "fit_selection": "api.selection",
    "read_table": "tables.read",
    "simulate_pupil": "api.pupil",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazeproof' has no attribute {name!r}")
    return getattr(import_module(f"gazeproof.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
