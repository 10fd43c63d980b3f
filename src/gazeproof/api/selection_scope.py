"""Whether a selection analysis lies inside the range that the calibration study's cells cover."""

import numpy as np

from gazeproof.api.selection_input import LossData
from gazeproof.api.words import MOSTLY_BINARY, mostly_binary
from gazeproof.methods.bands_result import Bands
from gazeproof.methods.bands_scope import FEWEST_DRAWS, LEVELS

# The extremes of the claimed cells in docs/methods/selection.md. More units or less loss than theirs only help.
FEWEST_UNITS = 36
MOST_POINTS = 62
MOST_LOST = 0.27


def outside_qualified_range(loss: LossData, bands: Bands) -> list[str]:
    """Each way in which the design goes beyond the cells, in plain words. Empty if it lies inside them all."""
    arrays = loss.arrays
    units, points, lost = len(arrays.curves.units_with_data), bands.testable.any(axis=0).sum(), loss.lost.mean()
    within = len(np.unique(np.column_stack([arrays.units, arrays.design]), axis=0)) > len(np.unique(arrays.units))
    level, draws = bands.level, len(bands.maxima)
    checks = [
        (units < FEWEST_UNITS, f"{units} units are few (qualified: {FEWEST_UNITS} or more)"),
        (bands.terms == 1, "the band is for a mean (qualified: one slope)"),
        (bands.terms > 2, f"{len(arrays.terms)} terms are tested at once (qualified: one slope)"),
        (
            bands.terms == 2 and np.unique(arrays.design[:, 1]).size == 2,
            "the term compares two levels (qualified: a slope on a continuous predictor)",
        ),
        (within, "the model varies within units (qualified: a predictor that is constant within each)"),
        (mostly_binary(arrays.values), MOSTLY_BINARY),
        (points > MOST_POINTS, f"{points:,} points are tested at once (qualified: up to {MOST_POINTS})"),
        (lost > MOST_LOST, f"{lost:.0%} of the samples are lost (qualified: up to {MOST_LOST:.0%})"),
        (
            not LEVELS[0] <= level <= LEVELS[1],
            f"the level is {100 * level:g}% (qualified: {LEVELS[0]:.0%} to {LEVELS[1]:.0%})",
        ),
        (draws < FEWEST_DRAWS, f"{draws} draws were made (qualified: {FEWEST_DRAWS} or more)"),
    ]
    return [reason for applies, reason in checks if applies]
