"""The joint normal posterior of all effects, in time linear in persons.

Persons are independent given the *shared* effects (items, channel means, nuisance coefficients), so they are
eliminated block by block and only the shared effects meet in one dense matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from gazeproof.methods.pupil.channels import Predictor, Site

COEFFICIENT_PRIOR_SD = 0.5


def invert(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix; LinAlgError for any other."""
    factor, failed = dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError("not positive definite")
    root = dtrtri(factor, lower=True)[0]
    return root.T @ root


class Design:
    """Which effects each observed row adds up.

    Each channel has one *slot* per item and a last slot for the mean of those. Without items, rows use the mean's
    slot. Shared effects are ordered by channel, then slot, then the coefficients of the last channel's covariates.
    """

    def __init__(
        self,
        *,
        persons: int,
        items: int,
        person: Sequence[np.ndarray],
        slot: Sequence[np.ndarray],
        covariates: np.ndarray,
        mean_prior_sd: Sequence[float],
    ) -> None:
        self.persons, self.items, self.slots, self.channels = persons, items, items + 1, len(person)
        self.person, self.slot, self.covariates = person, slot, covariates
        self.pair = [who * self.slots + where for who, where in zip(person, slot, strict=True)]
        self.shared = self.channels * self.slots + covariates.shape[1]
        self.blocks = [slice(start, start + self.slots) for start in np.arange(self.channels) * self.slots]
        self.coefficients = slice(self.channels * self.slots, self.shared)
        self.means = np.arange(self.channels) * self.slots + items

        self.fixed_precision = np.zeros(self.shared)
        self.fixed_precision[self.means] = np.asarray(mean_prior_sd) ** -2.0
        self.fixed_precision[self.coefficients] = COEFFICIENT_PRIOR_SD**-2
        # One channel's slots → each item's deviation from the mean.
        self.deviation = np.column_stack([np.eye(items), -np.ones(items)])
        self.deviation_gram = self.deviation.T @ self.deviation

        self.covariate_gram = covariates.T @ covariates
        self.covariates_by_person = np.zeros((persons, covariates.shape[1]))
        self.covariates_by_slot = np.zeros((self.slots, covariates.shape[1]))
        np.add.at(self.covariates_by_person, person[-1], covariates)
        np.add.at(self.covariates_by_slot, slot[-1], covariates)

    def shared_precision(self, item_precision: np.ndarray) -> np.ndarray:
        precision = np.diag(self.fixed_precision)
        size = self.coefficients.start
        by_slot = item_precision[:, None, :, None] * self.deviation_gram[:, None, :]
        precision[:size, :size] += by_slot.reshape(size, size)
        return precision


@dataclass(frozen=True)
class Effects:
    """Posterior moments. `cross` is the covariance of person effects with shared ones, (persons, channels, shared)."""

    design: Design
    person: np.ndarray
    person_covariance: np.ndarray
    shared: np.ndarray
    shared_covariance: np.ndarray
    cross: np.ndarray
    _own_covariance: np.ndarray
    _regression: np.ndarray

    def solve(self, on_persons: np.ndarray, on_shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The posterior covariance times columns given as (persons, channels, n) and (shared, n)."""
        shared = self.shared_covariance @ (on_shared - np.tensordot(self._regression, on_persons, ((0, 1), (0, 1))))
        return self._own_covariance @ on_persons - self._regression @ shared, shared

    def item_deviations(self) -> tuple[np.ndarray, np.ndarray]:
        """Means (items, channels) and covariances (items, items, channels, channels) of item less mean."""
        design = self.design
        size, shape = design.coefficients.start, (design.channels, design.slots)
        covariance = self.shared_covariance[:size, :size].reshape(shape * 2).transpose(1, 3, 0, 2)
        covariance = covariance[:-1] - covariance[-1]
        slots = self.shared[:size].reshape(shape).T
        return slots[:-1] - slots[-1], covariance[:, :-1] - covariance[:, -1:]

    def predictor(self, channel: int) -> Predictor:
        design = self.design
        block, pair = design.blocks[channel], design.pair[channel]
        means = self.person[:, channel, None] + self.shared[block]
        variances = 2 * self.cross[:, channel, block] + self.shared_covariance.diagonal()[block]
        variances += self.person_covariance[:, channel, channel, None]
        mean, variance = means.take(pair), variances.take(pair)
        if channel == design.channels - 1 and design.covariates.size:
            slopes = design.coefficients
            mean += design.covariates @ self.shared[slopes]
            against = design.covariates @ self.shared_covariance[slopes, slopes]
            against += (2 * self.cross[:, channel, slopes]).take(design.person[channel], axis=0)
            against += (2 * self.shared_covariance[block, slopes]).take(design.slot[channel], axis=0)
            variance += np.einsum("rp,rp->r", against, design.covariates)
        return Predictor(mean, variance)


def posterior_effects(
    design: Design, sites: Sequence[Site], person_precision: np.ndarray, item_precision: np.ndarray
) -> Effects:
    """The posterior where each row's likelihood is its site."""
    persons, channels, shared = design.persons, design.channels, design.shared
    own = np.tile(person_precision, (persons, 1, 1))
    coupling = np.zeros((persons, channels, shared))
    precision = design.shared_precision(item_precision)
    person_target, shared_target = np.empty((persons, channels)), np.empty(shared)
    diagonal = np.einsum("ii->i", precision)
    for channel, (site, block) in enumerate(zip(sites, design.blocks, strict=True)):
        weights = np.bincount(design.pair[channel], site.weight, persons * design.slots).reshape(persons, -1)
        coupling[:, channel, block] = weights
        own[:, channel, channel] += weights.sum(axis=1)
        diagonal[block] += weights.sum(axis=0)
        person_target[:, channel] = np.bincount(design.person[channel], site.target, persons)
        shared_target[block] = np.bincount(design.slot[channel], site.target, design.slots)
    if design.covariates.size:
        # Only the pupil has covariates, and all its rows weigh the same.
        weight, slopes, block = sites[-1].weight[0], design.coefficients, design.blocks[-1]
        coupling[:, -1, slopes] = weight * design.covariates_by_person
        precision[block, slopes] = weight * design.covariates_by_slot
        precision[slopes, block] = precision[block, slopes].T
        precision[slopes, slopes] += weight * design.covariate_gram
        shared_target[slopes] = sites[-1].target @ design.covariates

    own_covariance = np.linalg.inv(own)
    regression = own_covariance @ coupling
    stacked = regression.reshape(-1, shared)
    shared_covariance = invert(precision - coupling.reshape(-1, shared).T @ stacked)
    shared_mean = shared_covariance @ (shared_target - person_target.ravel() @ stacked)
    person_mean = np.einsum("jcd,jd->jc", own_covariance, person_target) - (stacked @ shared_mean).reshape(persons, -1)
    cross = (stacked @ -shared_covariance).reshape(regression.shape)
    person_covariance = own_covariance - cross @ regression.transpose(0, 2, 1)
    return Effects(
        design, person_mean, person_covariance, shared_mean, shared_covariance, cross, own_covariance, regression
    )
