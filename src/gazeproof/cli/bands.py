"""`gazeproof bands`."""

from typing import Annotated

import typer

from gazeproof.cli import options

Chance = Annotated[
    float | None, typer.Option(help="With --model 1, compare the mean with this level, not with 0.", metavar="LEVEL")
]


def bands(
    file: options.File,
    value: options.Values,
    time: options.Time,
    unit: options.Unit,
    trial: options.Trial = None,
    model: options.Model = "1",
    chance: Chance = None,
    where: options.Where = None,
    missing: options.Missing = None,
    not_missing: options.NotMissing = None,
    bin: options.Bin = None,
    window: options.Window = None,
    from_trial_start: options.FromTrialStart = False,
    baseline: options.Baseline = None,
    level: options.Level = 0.95,
    draws: options.Draws = 999,
    seed: options.Seed = 1,
    out: options.Out = None,
) -> None:
    """Find when curves differ, with a simultaneous confidence band.

    The band holds at all times, channels and terms at once. Terms that vary within a participant are compared within.

    \b
    Example:
      gazeproof bands examples/pupil.csv --value pupil --time time \\
        --unit participant --trial trial --model condition \\
        --baseline=-200,0 --missing 0 --out bands
    """
    from gazeproof.api.bands import fit_bands

    result = fit_bands(
        file,
        value=options.names(value),
        time=time,
        unit=unit,
        trial=options.names(trial),
        model=model,
        chance=chance,
        where=where,
        missing=options.numbers(missing, "missing"),
        not_missing=options.numbers(not_missing, "not-missing"),
        bin=bin,
        window=options.numbers(window, "window"),
        from_trial_start=from_trial_start,
        baseline=options.numbers(baseline, "baseline"),
        level=level,
        draws=draws,
        seed=seed,
    )
    print(result.summary())
    if out is not None:
        print("Wrote", ", ".join(str(path) for path in result.save(out)))
