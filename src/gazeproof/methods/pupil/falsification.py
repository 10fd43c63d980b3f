"""Runs the controls on a table, and says whether the finding that the pupil adds information survives them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gazeproof.errors import Refusal
from gazeproof.methods.pupil.controls import CONTROLS, REMOVE_RESPONSIVITY, falsify
from gazeproof.methods.pupil.fit import ModelFit, fit_model
from gazeproof.methods.pupil.trials import Trials

# With one draw of each control, chance alone could strike out one true finding in seven. So take the best of three.
MAJORITY = 2


@dataclass(frozen=True)
class ControlOutcome:
    """SDs are of the pupil's person and item effects, averaged over draws. `not_run` gives the reason, if any."""

    control: str
    removes_responsivity: bool
    draws: int = 0
    found_in: int = 0
    finding_present: bool | None = None
    person_sd: float = np.nan
    item_sd: float = np.nan
    not_run: str = ""


def _run(trials: Trials, control: str, rng: Generator) -> ControlOutcome:
    found: list[bool] = []
    spreads = []
    while max(found.count(True), found.count(False)) < MAJORITY:
        fit = fit_model(falsify(trials, control, rng))
        spreads.append([fit.parameters.get(name, (np.nan,))[0] for name in ("person_sd.pupil", "item_sd.pupil")])
        if fit.information is None:
            break
        found.append(fit.information.adds_information)
    present = sum(found) >= MAJORITY if found else None
    person_sd, item_sd = np.mean(spreads, axis=0).tolist()
    return ControlOutcome(
        control, control in REMOVE_RESPONSIVITY, len(spreads), sum(found), present, person_sd, item_sd
    )


def run_controls(trials: Trials, rng: Generator) -> list[ControlOutcome]:
    outcomes = []
    for control, stream in zip(CONTROLS, rng.spawn(len(CONTROLS)), strict=True):
        try:
            outcomes.append(_run(trials, control, stream))
        except Refusal as refusal:
            outcomes.append(ControlOutcome(control, control in REMOVE_RESPONSIVITY, not_run=str(refusal)))
    return outcomes


def survives(fit: ModelFit, outcomes: Sequence[ControlOutcome]) -> bool | None:
    """Whether the finding is absent under each control that was run and removes its signal. None with no finding."""
    verdicts = [each.finding_present for each in outcomes if each.removes_responsivity and not each.not_run]
    if fit.information is None or not fit.information.adds_information or not verdicts:
        return None
    return not any(verdicts)
