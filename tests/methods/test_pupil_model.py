from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from gazeproof.errors import InputError, Refusal
from gazeproof.laws.pupil import draw_pupil_sample
from gazeproof.methods.pupil.controls import ablate, falsify
from gazeproof.methods.pupil.covariance import Covariance
from gazeproof.methods.pupil.fit import fit_model
from gazeproof.methods.pupil.fit_checks import check_fit, leave_one_out
from gazeproof.methods.pupil.nuisance import audit_nuisance, standardised_nuisance
from gazeproof.methods.pupil.stability import select
from gazeproof.methods.pupil.support import check_support
from gazeproof.methods.pupil.trials import Trials


def simulated(seed=0, persons=60, items=10, **options):
    sample = draw_pupil_sample(np.random.default_rng(seed), persons=persons, items=items, **options)
    return Trials(person=sample.person, item=sample.item, channels=sample.channels, nuisance=sample.nuisance), sample


def changed(trials, **channels):
    return replace(trials, channels={**trials.channels, **channels})


def test_block_elimination_equals_a_dense_solve():
    posterior = fit_model(simulated(persons=20, items=6)[0]).posterior
    effects, design = posterior.effects, posterior.effects.design
    own = 4 * design.persons
    precision, target = np.zeros((own + design.shared,) * 2), np.zeros(own + design.shared)
    precision[:own, :own] = np.kron(np.eye(design.persons), posterior.person_covariance.precision)
    precision[own:, own:] = design.shared_precision(posterior.item_covariance.precision)
    for channel, site in enumerate(posterior.sites.values()):
        rows = np.zeros((len(site.weight), len(target)))
        rows[np.arange(len(rows)), 4 * design.person[channel] + channel] = 1
        rows[np.arange(len(rows)), own + channel * design.slots + design.slot[channel]] = 1
        if channel == 3:
            rows[:, -design.covariates.shape[1] :] = design.covariates
        precision += rows.T * site.weight @ rows
        target += rows.T @ site.target
    covariance = np.linalg.inv(precision)
    assert np.concatenate([effects.person.ravel(), effects.shared]) == pytest.approx(covariance @ target)
    assert posterior.predictors["pupil"].variance == pytest.approx(np.diag(rows @ covariance @ rows.T))

    without_first = np.linalg.inv(precision - site.weight[0] * np.outer(rows[0], rows[0]))
    prediction = rows[0] @ without_first @ (target - site.target[0] * rows[0])
    assert leave_one_out(posterior, "pupil").mean[0] == pytest.approx(prediction)


def test_pupil_alone_without_items_matches_statsmodels_mixed_model():
    trials = replace(simulated(persons=150)[0], item=None)
    fit, seen = fit_model(trials, channels=["pupil"]), trials.observed("pupil")
    design = sm.add_constant(standardised_nuisance(trials, audit_nuisance(trials)))
    reference = sm.MixedLM(trials.channels["pupil"][seen], design, trials.person[seen]).fit()
    estimates = np.array([value for name, value in fit.parameters.items() if name.startswith("gamma")])
    assert estimates[:, 0] == pytest.approx(reference.fe_params[1:], abs=0.003)
    assert estimates[2:7, 1] == pytest.approx(reference.bse_fe[3:8], rel=0.03)  # the prior narrows collinear ones
    assert np.isnan(estimates[[1, 7], 1:]).all()  # luminance and time on task
    assert fit.parameters["person_sd.pupil"].estimate == pytest.approx(np.sqrt(reference.cov_re[0, 0]), rel=0.02)
    assert fit.parameters["sigma_pupil"].estimate == pytest.approx(np.sqrt(reference.scale), rel=0.005)


def test_derivatives_match_finite_differences():
    parameters = np.random.default_rng(0).normal(0, 0.25, 10)
    here = Covariance(parameters, 4)
    nudged = [Covariance(parameters + 1e-7 * step, 4) for step in np.eye(10)]
    assert here.derivatives() == pytest.approx(
        np.array([each.matrix - here.matrix for each in nudged]) / 1e-7, abs=1e-5
    )
    value, gradient = here.partial_correlation(0, 3)
    assert gradient == pytest.approx([(each.partial_correlation(0, 3)[0] - value) / 1e-7 for each in nudged], abs=1e-5)


def test_a_large_table_recovers_the_law_with_its_signs():
    trials, sample = simulated(persons=1500, items=16)
    fit = fit_model(trials)
    found = [value.estimate for name, value in fit.parameters.items() if name.startswith("person_corr")]
    assert found == pytest.approx(np.corrcoef(sample.persons.effects.T)[np.triu_indices(4, 1)], abs=0.06)
    assert np.corrcoef(fit.person_effects["speed"][:, 0], sample.persons.effects[:, 1])[0, 1] > 0.7
    for position, name in enumerate(("difficulty", "time", "gaze")):
        assert fit.item_effects[name][:, 0] == pytest.approx(sample.items.effects[:, position], abs=0.2)


def test_information_is_found_only_where_it_is():
    strong = simulated(persons=120, items=12, ability_pupil_correlation=0.6)[0]
    fit = fit_model(strong)
    variances = ablate(strong, fit)
    assert fit.information.pvalue < 0.001
    assert variances["pupil"] < 0.9 * variances["gaze"]
    z = [fit_model(simulated(seed, signal="redundant")[0]).information.z for seed in range(40)]
    assert abs(np.mean(z)) < 0.6
    assert 0.6 < np.std(z) < 1.25


@pytest.mark.parametrize("seed", range(3))
def test_it_converges_where_sds_are_far_below_their_priors(seed):
    trials = simulated(seed)[0]
    steady = np.exp(np.random.default_rng(seed).normal(0, 0.02, 600))
    assert fit_model(changed(trials, rt=steady)).parameters["person_sd.speed"].estimate < 0.01


def test_a_pupil_that_copies_a_covariate_is_refused():
    trials = simulated(persons=20, items=5)[0]
    with pytest.raises(Refusal, match="did not converge"):
        fit_model(changed(trials, pupil=trials.nuisance["pupil_baseline"]))


@pytest.mark.parametrize(("control", "group"), [("shuffle_within_item", "item"), ("shuffle_within_person", "person")])
def test_a_shuffle_keeps_each_groups_values_and_the_losses(control, group):
    trials = simulated()[0]
    before, after = trials.channels["pupil"], falsify(trials, control, np.random.default_rng(0)).channels["pupil"]
    codes = getattr(trials, group)
    assert np.array_equal(np.isnan(before), np.isnan(after))
    assert np.array_equal(before[np.lexsort((before, codes))], after[np.lexsort((after, codes))], equal_nan=True)
    assert np.mean(before == after) < 0.2


def failures(trials):
    return {check.name for check in check_support(trials).checks if not check.passed}


def test_each_support_check_can_fail():
    trials = simulated()[0]
    person, item, rows = trials.person, trials.item, np.arange(600)
    assert failures(trials) == set()
    assert failures(select(trials, person < 19)) == {"persons"}
    assert failures(select(trials, item < 4)) == {"items"}
    assert failures(replace(select(trials, item < 4), item=None)) == {"trials per person"}
    assert failures(select(trials, (person < 30) == (item < 5))) == {"connected design"}
    assert failures(replace(trials, item=item // 2)) == {"one row per person and item"}
    assert failures(changed(trials, response=1.0 * (rows > 5))) == {"variation in response"}
    assert failures(changed(trials, gaze=np.ones(600))) == {"variation in gaze"}
    assert failures(changed(trials, pupil=np.where(rows % 2, np.nan, trials.channels["pupil"]))) == {"pupil loss"}
    for column, name in ("pupil_blink", "blink rate"), ("pupil_interpolated", "interpolation rate"):
        assert failures(replace(trials, nuisance={column: 1.0 * (rows % 3 == 0)})) == {name}


def test_too_few_persons_lose_the_correlations_and_then_the_fit():
    trials = simulated()[0]
    fit = fit_model(select(trials, trials.person < 15))
    assert fit.information is None
    assert not any(name.startswith("person_corr") for name in fit.parameters)
    with pytest.raises(Refusal, match="persons: found 9, need at least 10"):
        fit_model(select(trials, trials.person < 9))


def test_too_many_items_are_refused():
    with pytest.raises(InputError, match="limit of 500 items"):
        fit_model(simulated(persons=10, items=501)[0])


def test_each_fit_check_finds_its_misfit():
    trials, sample = simulated(persons=200, items=12)
    rng, pupil = np.random.default_rng(0), trials.channels["pupil"]

    def failed(**channels):
        checks = check_fit(fit_model(changed(trials, **channels)), np.random.default_rng(1))
        return {(check.channel, check.name) for check in checks if check.passed is False}

    miskeyed = np.where(trials.item == 0, 1 - trials.channels["response"], trials.channels["response"])
    position = (trials.nuisance["gaze_x"] - 0.5) / 0.18
    assert failed() == set()
    assert failed(response=miskeyed) == {("response", "items work alike")}
    assert failed(rt=np.exp(rng.exponential(size=2400))) == {("rt", "shape of the distribution")}
    assert ("gaze", "shape of the distribution") in failed(gaze=1.0 * rng.binomial(4, 0.7, 2400))
    assert failed(pupil=pupil + 0.2 * position**2) == {("pupil", "nuisance acts linearly")}
    slopes = rng.normal(0, 0.5, 200)[sample.person]
    assert failed(pupil=pupil + slopes * position) == {("pupil", "nuisance acts alike on all persons")}
