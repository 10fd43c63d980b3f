# The protocol and the release policy. The first real run freezes both; try changes with `gazeproof run STUDY --pilot`.

policy:
  flags: [mean_interval_qualified]

studies:
  mean_interval:
    module: study
    auditor: second_implementation
    seed: 20270101
    blocks: 4000
    settings: {mean: 3.5, sd: 0.4}
    about:
      title: An interval for mean pupil size
      unit: one participant's mean
      level: 90%
      scope: one mean
      law: Independent Gaussian observations
    methods:
      t_interval: {about: mean ± quantile × standard error}
    cells:
      gaussian:
        factors: {n: [5, 30]}
    claims:
      coverage:
        flag: mean_interval_qualified
        method: t_interval
        measure: covered
        kind: rate
        nominal: 0.9
        tolerance: [0.875, 0.925]

# Studies too slow for every `dvc repro` go here, and run with `dvc repro qualification/dvc.yaml`.
qualification: {}
