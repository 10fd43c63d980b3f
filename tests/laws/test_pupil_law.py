import numpy as np
import pytest

from gazeproof.errors import InputError
from gazeproof.laws.pupil import draw_pupil_sample


def draw(seed=0, **options):
    return draw_pupil_sample(np.random.default_rng(seed), **options)


@pytest.mark.parametrize(
    ("dropout", "published"),
    [("mcar", 0.156), ("quality", 0.159), ("gaze", 0.169), ("ability", 0.175), ("device", 0.178)],
)
def test_the_articles_losses_are_typical_draws(dropout, published):
    losses = [np.isnan(draw(seed, persons=40, items=8, dropout=dropout).channels["pupil"]).mean() for seed in range(60)]
    assert abs(published - np.mean(losses)) < 3 * np.std(losses)


@pytest.mark.parametrize(
    ("signal", "sd", "correlations"),
    [
        ("informative", 0.55, (0.2, -0.15, 0.25)),
        ("weak", 0.11, (0.2, -0.15, 0.25)),
        ("null", 0.55, (0, 0, 0)),
        ("redundant", 0.55, (-0.255, -0.2125, 0.85)),
    ],
)
def test_each_signal_has_its_stated_responsivity(signal, sd, correlations):
    effects = draw(persons=20_000, items=2, signal=signal).persons.effects
    assert effects[:, 3].std() == pytest.approx(sd, rel=0.02)
    assert np.corrcoef(effects.T)[3, :3] == pytest.approx(correlations, abs=0.025)


def test_a_confounded_pupil_is_nuisance_and_noise_by_least_squares():
    sample = draw(persons=2000, items=20, signal="confounded", dropout="quality")
    seen = ~np.isnan(sample.channels["pupil"])
    nuisance = np.column_stack([values[seen] for values in sample.nuisance.values()])
    design = np.column_stack([np.ones(seen.sum()), nuisance / nuisance.std(axis=0)])
    slopes, squares = np.linalg.lstsq(design, sample.channels["pupil"][seen])[:2]
    assert slopes[1:] == pytest.approx(list(sample.coefficients.values()), abs=0.025)
    assert np.sqrt(squares[0] / seen.sum()) == pytest.approx(0.65, abs=0.01)


def test_device_and_session_effects_shift_the_pupil_alone():
    plain, shifted = draw(dropout="none"), draw(dropout="none", device_effect=0.3, session_effect=1.0)
    expected = np.where(plain.person % 2, 0.3, -0.3) + (plain.item >= 6)
    assert shifted.channels["pupil"] - plain.channels["pupil"] == pytest.approx(expected)
    assert np.array_equal(shifted.channels["rt"], plain.channels["rt"])


@pytest.mark.parametrize(
    "options", [{"signal": "strong"}, {"dropout": "all"}, {"items": 1}, {"ability_pupil_correlation": 0.95}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError):
        draw(**options)
