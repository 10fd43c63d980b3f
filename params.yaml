# Protocols and the release policy: see docs/protocol.md.
# Numbers under `published` are expected values to compare with. Those from an article are Stefanos Balaskas's.

policy:
  flags:
    - simultaneous_band_calibration_qualified
    - unknown_phi_statistical_calibration_qualified
    - non_AR1_calibration_qualified
    - selection_calibration_qualified
    - pupil_model_calibration_qualified
  reproduce: [r77_bands, r78_bands, r85_selection, f5_changepoint]

studies:
  r77_bands:
    module: gazeproof.studies.published_bands
    auditor: gazeproof_audit.published_bands
    seed: 202610207770
    blocks: 32
    settings: {errors: white_gaussian, draws: 999, level: 0.9}
    about:
      title: "R77: simultaneous bands under white errors"
      unit: one of 72 curves, or one of 36 participants with 3 trials each
      level: 90%
      scope: the whole slope, at all 31 times and both coordinates at once
      law: Gaussian participant effects, with errors independent in time
      credit: Stefanos Balaskas, eyetrajectoriespy
    methods:
      wild_hc1: {role: comparator, about: "Wild bootstrap of raw residuals with one fixed HC1 error"}
      hc3: {role: comparator, about: "Gaussian multipliers on HC3 residuals"}
      shrink_25: {role: comparator, about: "HC3 covariance shrunk 25% towards its smoothed diagonal"}
      shrink_50: {role: comparator, about: "HC3 covariance shrunk 50% towards its smoothed diagonal"}
      oracle: {role: oracle, about: "Least squares with the true covariance"}
    cells:
      factorial:
        factors: {design: [curves, participants], anchors: [2, 16], noise: [constant, heteroskedastic]}
    published:
      - measure: covered
        statistic: count
        source: article
        values:
          design=curves;anchors=2;noise=heteroskedastic: {shrink_25: 22}
      - measure: covered
        statistic: count
        source: earlier reproductions
        values:
          design=curves;anchors=2;noise=constant: {hc3: 15, oracle: 26, shrink_25: 23, shrink_50: 25, wild_hc1: 6}
          design=curves;anchors=2;noise=heteroskedastic: {hc3: 1, oracle: 27, shrink_25: 22, shrink_50: 24, wild_hc1: 0}
          design=curves;anchors=16;noise=constant: {hc3: 28, oracle: 30, shrink_25: 30, shrink_50: 31, wild_hc1: 16}
          design=curves;anchors=16;noise=heteroskedastic: {hc3: 28, oracle: 30, shrink_25: 28, shrink_50: 30, wild_hc1: 16}
          design=participants;anchors=2;noise=constant: {hc3: 20, oracle: 32, shrink_25: 26, shrink_50: 27, wild_hc1: 13}
          design=participants;anchors=2;noise=heteroskedastic: {hc3: 9, oracle: 29, shrink_25: 23, shrink_50: 24, wild_hc1: 4}
          design=participants;anchors=16;noise=constant: {hc3: 28, oracle: 30, shrink_25: 29, shrink_50: 31, wild_hc1: 26}
          design=participants;anchors=16;noise=heteroskedastic: {hc3: 27, oracle: 29, shrink_25: 30, shrink_50: 30, wild_hc1: 25}

  r78_bands:
    module: gazeproof.studies.published_bands
    auditor: gazeproof_audit.published_bands
    seed: 202610207880
    blocks: 32
    settings: {errors: serial_gaussian, draws: 999, level: 0.9}
    about:
      title: "R78: simultaneous bands under serially correlated errors"
      unit: one of 72 curves, or one of 36 participants with 3 trials each
      level: 90%
      scope: the whole slope, at all 31 times and both coordinates at once
      law: Gaussian participant effects, with AR(1) errors (0.72) that grow through the trial
      credit: Stefanos Balaskas, eyetrajectoriespy
    methods:
      wild_hc1: {role: comparator, about: "Wild bootstrap of raw residuals with one fixed HC1 error"}
      hc3: {role: comparator, about: "Gaussian multipliers on HC3 residuals"}
      shrink_25: {role: comparator, about: "HC3 covariance shrunk 25% towards its smoothed diagonal"}
      shrink_50: {role: comparator, about: "HC3 covariance shrunk 50% towards its smoothed diagonal"}
      oracle: {role: oracle, about: "Least squares with the true covariance"}
    cells:
      factorial:
        factors: {design: [curves, participants], anchors: [2, 16], noise: [constant, heteroskedastic]}
    published:
      - measure: covered
        statistic: count
        source: article
        values:
          design=curves;anchors=2;noise=heteroskedastic: {shrink_25: 15, shrink_50: 22}
          design=participants;anchors=2;noise=heteroskedastic: {shrink_50: 19}
      - measure: covered
        statistic: count
        source: earlier reproductions
        values:
          design=curves;anchors=2;noise=constant: {hc3: 19, oracle: 28, shrink_25: 23, shrink_50: 27, wild_hc1: 11}
          design=curves;anchors=2;noise=heteroskedastic: {hc3: 5, oracle: 26, shrink_25: 15, shrink_50: 22, wild_hc1: 0}
          design=curves;anchors=16;noise=constant: {hc3: 26, oracle: 29, shrink_25: 27, shrink_50: 28, wild_hc1: 16}
          design=curves;anchors=16;noise=heteroskedastic: {hc3: 21, oracle: 30, shrink_25: 26, shrink_50: 27, wild_hc1: 12}
          design=participants;anchors=2;noise=constant: {hc3: 18, oracle: 28, shrink_25: 25, shrink_50: 28, wild_hc1: 16}
          design=participants;anchors=2;noise=heteroskedastic: {hc3: 9, oracle: 28, shrink_25: 19, shrink_50: 19, wild_hc1: 5}
          design=participants;anchors=16;noise=constant: {hc3: 30, oracle: 31, shrink_25: 31, shrink_50: 31, wild_hc1: 30}
          design=participants;anchors=16;noise=heteroskedastic: {hc3: 30, oracle: 31, shrink_25: 31, shrink_50: 31, wild_hc1: 29}

  r85_selection:
    module: gazeproof.studies.published_selection
    auditor: gazeproof_audit.published_selection
    seed: 202610218580
    blocks: 32
    about:
      title: "R85: selective validation of lost gaze"
      unit: one of 72 curves, or one of 36 participants with 3 trials each
      level: none, as the methods give a point estimate only
      scope: the selection coefficient δ; no interval or band
      law: Heavy-tailed, skewed curves, lost at random (δ = 0) or by outcome (δ = 1.1) and then partly remeasured
      credit: Stefanos Balaskas, eyetrajectoriespy
    methods:
      independent: {role: comparator, about: "Random validation, weighted correctly"}
      recorded_naive: {role: comparator, about: "Validation depends on x and time, but is weighted as if random"}
      recorded_known: {role: comparator, about: "Validation depends on x and time, weighted by its known propensity"}
      hidden_naive: {role: comparator, about: "Validation depends on the lost outcome, but is weighted as if random"}
      hidden_oracle: {role: oracle, about: "Validation depends on the lost outcome, weighted by the true propensity"}
    cells:
      factorial:
        factors: {design: [curves, participants], anchors: [2, 16], noise: [constant, heteroskedastic], loss: [mar, mnar]}
    published:
      - measure: estimate
        statistic: mean
        decimals: 3
        source: article
        values:
          design=curves;anchors=2;noise=heteroskedastic;loss=mnar: {independent: 1.023, recorded_naive: 1.286, recorded_known: 1.030, hidden_naive: 1.671, hidden_oracle: 1.028}
          design=participants;anchors=2;noise=heteroskedastic;loss=mnar: {independent: 0.965, recorded_naive: 1.186, recorded_known: 0.961, hidden_naive: 1.523, hidden_oracle: 0.950}
          design=curves;anchors=2;noise=heteroskedastic;loss=mar: {independent: -0.006, hidden_naive: 0.664, hidden_oracle: -0.019}
          design=participants;anchors=2;noise=heteroskedastic;loss=mar: {independent: 0.021, hidden_naive: 0.630, hidden_oracle: -0.005}
      - measure: absolute_error
        statistic: mean
        decimals: 3
        source: article
        values:
          design=curves;anchors=2;noise=constant;loss=mnar: {hidden_naive: 0.633, hidden_oracle: 0.130}
          design=curves;anchors=2;noise=heteroskedastic;loss=mnar: {hidden_naive: 0.571, hidden_oracle: 0.125}
          design=curves;anchors=16;noise=constant;loss=mnar: {hidden_naive: 0.608, hidden_oracle: 0.134}
          design=curves;anchors=16;noise=heteroskedastic;loss=mnar: {hidden_naive: 0.461, hidden_oracle: 0.164}
          design=participants;anchors=2;noise=constant;loss=mnar: {hidden_naive: 0.534, hidden_oracle: 0.105}
          design=participants;anchors=2;noise=heteroskedastic;loss=mnar: {hidden_naive: 0.429, hidden_oracle: 0.150, recorded_naive: 0.119, recorded_known: 0.139}
          design=participants;anchors=16;noise=constant;loss=mnar: {hidden_naive: 0.481, hidden_oracle: 0.134}
          design=participants;anchors=16;noise=heteroskedastic;loss=mnar: {hidden_naive: 0.320, hidden_oracle: 0.227}

  f5_changepoint:
    module: gazeproof.studies.published_changepoint
    auditor: gazeproof_audit.published_changepoint
    seed: 20261204
    blocks: 120
    settings: {null_draws: 149, coefficient_draws: 119}
    about:
      title: "F5: change points under unknown dependence"
      unit: a series of 36 curves, with its own baseline of 80
      level: false alarms at 1%, 5% and 10%
      scope: one change in the mean curve, anywhere from curve 6 to 30
      law: Independent, AR(1) (Gaussian or heavy-tailed) and AR(2) series of curves
      credit: Stefanos Balaskas, eyetrajectoriespy
    methods:
      legacy: {role: comparator, about: "Circular blocks of four; permutations for independent curves"}
      baseline_ar1: {role: comparator, about: "AR(1) bootstrap, with φ and innovations from a disjoint baseline"}
      oracle_ar1: {role: oracle, about: "AR(1) bootstrap at the true φ"}
    cells:
      ar1_no_change:
        factors: {process: [iid, ar1_weak, ar1_strong, heavy_tail_ar1], truth: no_change}
      ar1_one_break:
        factors: {process: [iid, ar1_weak, ar1_strong, heavy_tail_ar1], truth: one_break}
        blocks: 60
      ar2_no_change:
        factors: {process: ar2_misspecified, truth: no_change}
        methods: [legacy, baseline_ar1]
      ar2_one_break:
        factors: {process: ar2_misspecified, truth: one_break}
        methods: [legacy, baseline_ar1]
        blocks: 60
    published:
      - measure: rejected_at_05
        statistic: count
        source: article
        values:
          process=iid;truth=no_change: {legacy: 5, baseline_ar1: 1, oracle_ar1: 5}
          process=ar1_weak;truth=no_change: {legacy: 0, baseline_ar1: 2, oracle_ar1: 3}
          process=ar1_strong;truth=no_change: {legacy: 40, baseline_ar1: 4, oracle_ar1: 4}
          process=heavy_tail_ar1;truth=no_change: {legacy: 5, baseline_ar1: 4, oracle_ar1: 3}
          process=ar2_misspecified;truth=no_change: {legacy: 107, baseline_ar1: 10}
          process=iid;truth=one_break: {baseline_ar1: 60}
          process=ar1_weak;truth=one_break: {baseline_ar1: 60}
          process=ar1_strong;truth=one_break: {baseline_ar1: 45, oracle_ar1: 54}
          process=heavy_tail_ar1;truth=one_break: {baseline_ar1: 56}
          process=ar2_misspecified;truth=one_break: {baseline_ar1: 22, legacy: 59}

qualification: {}
