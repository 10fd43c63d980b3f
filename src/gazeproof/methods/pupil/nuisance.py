"""Which confounds of the pupil can be controlled, and on what scale."""

from dataclasses import dataclass

import numpy as np

from gazeproof.errors import Refusal
from gazeproof.methods.pupil.trials import NUISANCE, Trials

ROUNDING = 1e-12


@dataclass(frozen=True)
class Covariate:
    """`center` and `scale` are over the rows with an observed pupil, as the fit uses them."""

    name: str
    available: bool
    degenerate: bool
    center: float
    scale: float
    center_all_rows: float
    scale_all_rows: float

    @property
    def controlled(self) -> bool:
        return self.available and not self.degenerate


def is_constant(values: np.ndarray) -> bool:
    """True also where values differ by floating-point rounding alone."""
    return len(values) < 2 or bool(np.ptp(values) <= ROUNDING * np.abs(values).max())


def _center_and_scale(values: np.ndarray) -> tuple[float, float]:
    if len(values) == 0:
        return np.nan, np.nan
    return float(values.mean()), 0.0 if is_constant(values) else float(values.std(ddof=1))


def audit_nuisance(trials: Trials) -> tuple[Covariate, ...]:
    """One entry for each name in NUISANCE. Refuses a covariate with a gap where the pupil was observed."""
    observed = trials.observed("pupil")
    covariates = []
    for name in NUISANCE:
        values = trials.nuisance.get(name)
        if values is None or np.isnan(values).all():
            covariates.append(Covariate(name, False, False, np.nan, np.nan, np.nan, np.nan))
            continue
        gaps = observed & np.isnan(values)
        if gaps.any():
            raise Refusal(
                f"{name} is missing where the pupil was observed, in {trials.name_rows(gaps)}. "
                "A nuisance variable is never imputed."
            )
        used = values[observed]
        everywhere = _center_and_scale(values[~np.isnan(values)])
        covariates.append(Covariate(name, True, is_constant(used), *_center_and_scale(used), *everywhere))
    return tuple(covariates)


def standardised_nuisance(trials: Trials, covariates: tuple[Covariate, ...]) -> np.ndarray:
    """(rows with an observed pupil, covariates)."""
    observed = trials.observed("pupil")
    columns = np.empty((int(observed.sum()), len(covariates)))
    for position, covariate in enumerate(covariates):
        columns[:, position] = (trials.nuisance[covariate.name][observed] - covariate.center) / covariate.scale
    return columns
