"""The wild bootstrap of whole residual curves, with every draw refitted and studentised by matrix products."""

import numpy as np
from numpy.random import Generator

from gazeproof.methods.bands_jackknife import apply

# Single-precision products in pieces of this many numbers stay in the processor's cache.
PIECE = 2**18
SMALLEST_VARIANCE = 1e-4


def draw_signs(rng: Generator, draws: int, units: int) -> np.ndarray:
    """Rademacher signs, as (units, draws)."""
    signs = rng.integers(2, size=(units, draws), dtype=bool).astype(np.float32)
    signs *= 2
    signs -= 1
    return signs


def largest_squared_t(
    signs: np.ndarray, shifts: np.ndarray, contrast: np.ndarray, pull: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    """For each draw, the maximum over points of (t · scale)².

    A draw's coefficients are b = Σ sign·shift. Leaving a unit out moves its contrast by sign·own − pull·b, so its
    squared standard error is Σ own² + b·Σ sign·(Σ pull pullᵀ shift − 2·own·pull): two products with the signs.
    """
    terms, points, units = shifts.shape
    own = apply((contrast[:, None, None] + pull)[None], shifts)[0]
    norm = np.sqrt(np.vecdot(own, own))
    reciprocal = np.divide(1, norm, out=np.zeros(points), where=scale > 0)[:, None]
    curvature = np.vecdot(pull[:, None], pull)[..., None]
    factors = np.empty((points, 2, terms, units), dtype=np.float32)
    factors[:, 0] = (shifts * reciprocal).swapaxes(0, 1)
    factors[:, 1] = ((apply(curvature, shifts) - 2 * pull * own) * reciprocal).swapaxes(0, 1)
    along = (scale[:, None] * contrast).astype(np.float32)

    largest = np.zeros(signs.shape[1], dtype=np.float32)
    step = max(1, PIECE // (2 * terms * signs.shape[1]))
    for start in range(0, points, step):
        piece = slice(start, start + step)
        products = (factors[piece].reshape(-1, units) @ signs).reshape(-1, 2, terms, signs.shape[1])
        variance = np.einsum("pjd,pjd->pd", products[:, 0], products[:, 1])
        variance += 1
        np.maximum(variance, SMALLEST_VARIANCE, out=variance)
        squared = np.einsum("pj,pjd->pd", along[piece], products[:, 0])
        squared *= squared
        squared /= variance
        np.maximum(largest, squared.max(axis=0), out=largest)
    return largest
