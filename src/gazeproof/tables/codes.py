"""Numbers that stand for a lost sample, such as a pupil of 0 or -1. They must never be averaged in."""

from collections.abc import Sequence

import numpy as np

from gazeproof.errors import InputError
from gazeproof.tables.columns import shown

_CUSTOMARY = np.array([0, -1, -9, -99, -999, -9999, -99999, -32768, 99, 999, 9999, 99999, 32767, 65535, 1e8])


def as_codes(codes: float | Sequence[float] | None, option: str = "missing") -> list[float]:
    try:
        return [] if codes is None else np.array(codes, dtype=float).ravel().tolist()
    except (TypeError, ValueError):
        raise InputError(f"--{option} takes numbers, such as 0 or -1, not {shown(codes)}.") from None


def without_codes(values: np.ndarray, missing: Sequence[float]) -> np.ndarray:
    """Set the declared codes to NaN, in place."""
    for code in missing:
        values[values == code] = np.nan
    return values


def refuse_undeclared_codes(
    name: str, values: np.ndarray, *, not_missing: Sequence[float] = (), times: np.ndarray | None = None
) -> None:
    """Refuse a pile of one value that stands apart from the rest. Declared codes are NaN by now."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if distinct.size < 3 and not (distinct.size == 2 and distinct[0] < -1):
        return
    customary = np.isin(distinct, _CUSTOMARY)
    suspects = {0, distinct.size - 1, int(counts.argmax()), *np.flatnonzero(customary).tolist()}
    found = []
    for suspect in sorted(suspects):
        code = distinct[suspect]
        others = ~(customary & (distinct != 0))
        others[suspect] = False
        if code in not_missing or not others.any():
            continue
        if not _stands_apart(code, counts[suspect], distinct[others], counts[others], customary[suspect]):
            continue
        # Curves that are anchored, all 0 at time 0 say, make a pile that is data.
        if times is not None:
            at = np.unique(times[values == code])
            if at.size == 1 and not (np.abs(values[times == at[0]] - code) > 0).any():
                continue
        found.append(suspect)
    if found:
        codes = ",".join(f"{distinct[each]:.10g}" for each in found)
        piles = " and ".join(
            f"{distinct[each]:.10g} in {100 * counts[each] / counts.sum():.3g}% of its values" for each in found
        )
        raise InputError(
            f"Column {shown(name)} has {piles}, apart from all the others, which looks like a code for a lost sample. "
            f"If it is, add --missing={codes} (missing=[{codes}] in Python); if it is a measurement, "
            f"--not-missing={codes}."
        )


def _stands_apart(code: float, count: int, others: np.ndarray, counts: np.ndarray, customary: bool) -> bool:
    if others[0] >= 0 and others[-1] <= 1:  # a proportion
        if 0 <= code <= 1:
            return False
        if customary:
            return True
    if others[0] >= 0 and max(others[-1], code) == 100 and code >= 0:  # a percentage
        return False
    cumulative = np.cumsum(counts)
    low, high = others[np.searchsorted(cumulative, np.array([0.01, 0.99]) * cumulative[-1])]
    # Gaze at 0 lies at the edge of the screen, not far from it, but no real position is that popular.
    if customary and others.size > 100 and count > max(0.01 * cumulative[-1], 20 * counts.max()):
        return True
    gap = max(low - code, code - high)
    resolution = np.median(np.diff(others)) if others.size > 1 else 0
    if gap <= 2 * resolution or count <= 3 * counts[np.abs(others - code) < gap / 2].sum():
        return False
    if customary:
        return bool(gap > 0.05 * (high - low))
    return bool(count >= max(5, 0.001 * cumulative[-1]) and gap > high - low)
