"""Solves the model's estimating equations: a normal posterior for the effects, a mode for everything else."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gazeproof.methods.pupil.channels import LIKELIHOODS, Channel, Predictor, Site
from gazeproof.methods.pupil.covariance import Covariance, pairs
from gazeproof.methods.pupil.effects import Design, Effects, posterior_effects
from gazeproof.methods.pupil.fixed_point import find_fixed_point
from gazeproof.methods.pupil.trials import Trials

FIRST_LOG_SD = np.log(0.6)


@dataclass(frozen=True)
class Posterior:
    """In working units: every effect adds to its channel's predictor, and the pupil is standardised."""

    channels: Mapping[str, Channel]
    effects: Effects
    person_covariance: Covariance
    item_covariance: Covariance | None
    sites: Mapping[str, Site]
    predictors: Mapping[str, Predictor]
    log_dispersions: Mapping[str, np.ndarray]


class _Equations:
    """Packs all that the iteration carries into one vector.

    Its parts: the two covariances' parameters; each channel's log dispersions; and, for channels whose sites depend on
    them, the predictor's means and variances.
    """

    def __init__(self, channels: Mapping[str, Channel], design: Design, correlated: bool) -> None:
        self.channels, self.design = channels, design
        log_sds, fisher_z = np.full(len(channels), FIRST_LOG_SD), np.zeros(len(pairs(len(channels))[0]))
        with_correlations = np.concatenate([log_sds, fisher_z])
        starts = {name: channel.start() for name, channel in channels.items()}
        parts = self._parts(
            with_correlations if correlated else log_sds,
            with_correlations if design.items else np.empty(0),
            {name: start[0] for name, start in starts.items()},
            {name: start[1] for name, start in starts.items()},
        )
        self.start = np.concatenate(parts)
        ends = np.cumsum([len(part) for part in parts])
        self._slices = [slice(end - len(part), end) for part, end in zip(parts, ends, strict=True)]

    def _parts(
        self,
        person: np.ndarray,
        item: np.ndarray,
        predictors: Mapping[str, Predictor],
        log_dispersions: Mapping[str, np.ndarray],
    ) -> list[np.ndarray]:
        parts = [person, item]
        for name, channel in self.channels.items():
            parts += [log_dispersions[name], *((np.empty(0),) * 2 if channel.gaussian else predictors[name])]
        return parts

    def posterior(self, state: np.ndarray) -> Posterior:
        parts = (state[part] for part in self._slices)
        count = len(self.channels)
        person, item_parameters = Covariance(next(parts), count), next(parts)
        item = Covariance(item_parameters, count) if self.design.items else None
        sites, log_dispersions = {}, {}
        for name, channel in self.channels.items():
            log_dispersions[name] = next(parts)
            sites[name] = channel.site(Predictor(next(parts), next(parts)), log_dispersions[name])
        item_precision = item.precision if item else np.zeros((count, count))
        effects = posterior_effects(self.design, list(sites.values()), person.precision, item_precision)
        predictors = {name: effects.predictor(position) for position, name in enumerate(self.channels)}
        return Posterior(self.channels, effects, person, item, sites, predictors, log_dispersions)

    def update(self, state: np.ndarray) -> np.ndarray:
        now = self.posterior(state)
        person = now.person_covariance.improve(now.effects.person, now.effects.person_covariance)
        item = now.item_covariance.improve(*now.effects.item_deviations()) if now.item_covariance else np.empty(0)
        log_dispersions = {
            name: channel.improve(now.predictors[name], now.log_dispersions[name])
            for name, channel in self.channels.items()
        }
        return np.concatenate(self._parts(person, item, now.predictors, log_dispersions))


def find_posterior(trials: Trials, names: tuple[str, ...], covariates: np.ndarray, *, correlated: bool) -> Posterior:
    """Fits the channels `names`, in the order of CHANNELS. `covariates` belong to the last one's observed rows."""
    slot = np.zeros_like(trials.person) if trials.item is None else trials.item
    observed = {name: trials.observed(name) for name in names}
    channels = {
        name: LIKELIHOODS[name](trials.channels[name][rows], slot[rows], max(trials.items, 1))
        for name, rows in observed.items()
    }
    design = Design(
        persons=trials.persons,
        items=trials.items,
        person=[trials.person[rows] for rows in observed.values()],
        slot=[slot[rows] for rows in observed.values()],
        covariates=covariates,
        mean_prior_sd=[channel.mean_prior_sd for channel in channels.values()],
    )
    equations = _Equations(channels, design, correlated)
    return equations.posterior(find_fixed_point(equations.update, equations.start))
