"""Could outcome-dependent loss explain an effect? The selection analysis on a user's table."""

from collections.abc import Sequence

from scipy.special import logit

from gazeproof.api.bands import check_band_settings
from gazeproof.api.selection_input import LossData, read_loss
from gazeproof.api.selection_result import SelectionResult
from gazeproof.errors import InputError, Refusal
from gazeproof.methods.selection import estimate_selection
from gazeproof.methods.selection_sides import difference_pvalue, estimate_by_side
from gazeproof.tables.columns import shown
from gazeproof.tables.read import TableLike

SIDES_DIFFER = 0.001


def fit_selection(
    data: TableLike,
    *,
    value: str | Sequence[str],
    time: str,
    unit: str,
    trial: str | Sequence[str] | None = None,
    model: str = "1",
    chance: float | None = None,
    recovered: str | Sequence[str] | None = None,
    recovery_probability: float | None = None,
    gamma: float = 0.0,
    scale: float | None = None,
    where: str | None = None,
    missing: float | Sequence[float] | None = None,
    not_missing: float | Sequence[float] | None = None,
    bin: float | None = None,
    window: Sequence[float] | None = None,
    from_trial_start: bool = False,
    baseline: Sequence[float] | None = None,
    level: float = 0.95,
    draws: int = 999,
    seed: int = 1,
) -> SelectionResult:
    """How much would the effect change if the log odds of loss rose by δ·tanh(residual / scale)?

    recovered:            a column that is true where the value is a second measurement of a lost sample, or one for
                          each channel. Without it δ is not estimated, and the effect is shown across assumed δ.
    recovery_probability: the chance of remeasurement, if every lost sample had the same by design. Without it,
                          the chance is estimated from the model's predictors, time and trial order.
    gamma:                the assumed effect of tanh(residual / scale) on the log odds of remeasurement.
    scale:                in the value's units; the residual SD if not given.

    The other options are those of `fit_bands`. Print the result for the finding in words; see also its `delta`,
    `lower`, `upper`, `table`, `tipping_points`, `plot()` and `save(folder)`.
    """
    if not recovered and (recovery_probability is not None or gamma != 0):
        raise InputError("--recovery-probability and --gamma describe remeasurement, so they need --recovered.")
    options = {
        "value": value,
        "time": time,
        "unit": unit,
        "trial": trial,
        "model": model,
        "recovered": recovered,
        "where": where,
        "missing": missing,
        "not_missing": not_missing,
        "bin": bin,
        "window": window,
        "from_trial_start": from_trial_start,
        "baseline": baseline,
    }
    assumptions = {"recovery_probability": recovery_probability, "gamma": gamma, "scale": scale, "chance": chance}
    settings = {**options, **assumptions, "level": level, "draws": draws, "seed": seed}
    check_band_settings(settings)
    loss = read_loss(data, **options)  # type: ignore[arg-type]
    used_scale = loss.residual_sd() if scale is None else scale
    estimate, sides = None, {}
    if recovered:
        by_covariates = recovery_probability is None
        estimate = estimate_selection(loss.sample, scale=used_scale, recovery_by_covariates=by_covariates, gamma=gamma)
        sides = _deltas_by_side(loss, used_scale, by_covariates, gamma)
    if recovery_probability is not None:
        _check_recovery(loss, recovery_probability, gamma)
    return SelectionResult.fitted(loss, estimate, sides, used_scale, settings)


def _deltas_by_side(loss: LossData, scale: float, by_covariates: bool, gamma: float) -> dict[str, tuple[float, float]]:
    """δ on the lower and upper side of each term that allows it. A clear difference makes the adjustment wrong."""
    deltas = {}
    for term, contrast in zip(loss.arrays.terms, loss.arrays.contrasts, strict=True):
        sides = estimate_by_side(
            loss.sample,
            contrast,
            time=loss.point_times,
            order=loss.trial_order,
            scale=scale,
            recovery_by_covariates=by_covariates,
            gamma=gamma,
        )
        if sides is None:
            continue
        low, high = deltas[term] = sides[0].delta, sides[1].delta
        if difference_pvalue(*sides) < SIDES_DIFFER:
            raise Refusal(
                f"Loss depends on the value differently on the two sides of {shown(term)}: δ is {low:.2f} on the lower "
                f"and {high:.2f} on the upper. That can itself make an effect, and one δ cannot adjust for it. Leave "
                "out the remeasured rows with --where, drop --recovered, and read the opposed scenario near "
                f"δ = {(high - low) / 2:.2f}."
            )
    return deltas


def _check_recovery(loss: LossData, probability: float, gamma: float) -> None:
    """A stated chance far from the share remeasured means that the design was not what was stated."""
    if not 0 < probability <= 1:
        raise InputError(f"--recovery-probability must be above 0 and at most 1; it got {probability}.")
    lost, remeasured = loss.lost.sum(), loss.remeasured.sum()
    share = remeasured / lost
    # Selectivity that nobody has declared, as in the γ analysis, moves the share too: allow for a γ of 1.
    if abs(share - probability) > 0.05 and abs(logit(share) - logit(probability)) > 1 + abs(gamma):
        raise InputError(
            f"--recovery-probability is {probability:g}, but {remeasured:,} of {lost:,} lost samples ({share:.0%}) "
            "were remeasured. Correct it, or leave it out to have it estimated."
        )
