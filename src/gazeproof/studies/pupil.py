"""Qualification of the pupil model: interval coverage, and the test of whether the pupil adds information."""

from typing import Any

from numpy.random import Generator

from gazeproof.evidence.study import Case, Source, Study
from gazeproof.laws.pupil import PUPIL_SD, PupilSample, draw_pupil_sample
from gazeproof.methods.pupil.fit import ModelFit, fit_model
from gazeproof.methods.pupil.trials import CHANNELS, ITEM_LEVEL_NUISANCE, Trials

# Protocol levels are text or whole numbers, so these factors arrive as text.
NUMERIC_FACTORS = ("device_effect", "session_effect", "ability_pupil_correlation")


def generate(case: Case, rng: Generator) -> Source:
    cell = case.cell
    sample = draw_pupil_sample(
        rng,
        persons=cell["persons"],
        items=cell["items"],
        signal=cell["signal"],
        dropout=cell["dropout"],
        **{name: float(cell[name]) for name in NUMERIC_FACTORS if name in cell},
    )
    withheld = cell.get("withheld", "").split("+")
    trials = Trials(
        person=sample.person,
        item=None if "item" in withheld else sample.item,
        channels={name: sample.channels[name] for name in CHANNELS if name not in withheld},
        nuisance=sample.nuisance,
    )
    return Source(trials, sample)


def true_parameters(truth: PupilSample) -> dict[str, tuple[str, float]]:
    """By the stem of its measures: each scored parameter's name in a fit, and its true value."""
    return {name: (f"gamma.{name}", value) for name, value in truth.coefficients.items()} | {
        "ability_pupil": ("person_corr.ability.pupil", truth.persons.correlation[0, 3]),
        "person_sd_pupil": ("person_sd.pupil", truth.persons.sd[3]),
        "item_sd_pupil": ("item_sd.pupil", truth.items.sd[3]),
        "sigma_pupil": ("sigma_pupil", PUPIL_SD),
    }


def findings(fit: ModelFit) -> dict[str, Any]:
    """The measures that need no truth."""
    found: dict[str, Any] = {
        name.replace(".", "_"): fit.parameters[name].estimate
        for name in ("person_sd.pupil", "item_sd.pupil")
        if name in fit.parameters
    }
    if fit.information is not None:
        found |= {"information_z": fit.information.z, "adds_information": fit.information.adds_information}
    return found


def measure(fit: ModelFit, truth: PupilSample) -> dict[str, Any]:
    measures: dict[str, Any] = {}
    # Without item IDs two coefficients have no interval, and σ takes in the items' variation.
    unscored = () if fit.item_effects else (*ITEM_LEVEL_NUISANCE, "sigma_pupil")
    for stem, (name, true) in true_parameters(truth).items():
        if name in fit.parameters and stem not in unscored:
            estimate, _, lower, upper = fit.parameters[name]
            measures[f"{stem}_error"] = float(estimate - true)
            measures[f"{stem}_width"] = upper - lower
            measures[f"{stem}_covered"] = bool(lower <= true <= upper)
    return measures | findings(fit)


def joint(trials: Trials, rng: Generator) -> ModelFit:
    return fit_model(trials)


study = Study(generate=generate, methods={"joint": joint}, measure=measure)
