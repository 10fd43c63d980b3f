policy:
  flags: [interval_qualified]
studies:
  interval:
    module: interval_study
    auditor: interval_auditor
    seed: 7
    blocks: 1000
    audit_blocks: 10
    settings: {pause: 0}
    methods:
      student: {}
      normal: {role: comparator, blocks: 600}
    cells:
      small: {factors: {n: [3, 8]}}
      single: {factors: {n: 1}, stress: true, blocks: 5}
    claims:
      coverage:
        flag: interval_qualified
        method: student
        comparators: [normal]
        measure: covered
        kind: rate
        nominal: 0.9
        tolerance: [0.85, 0.95]
        min_sources: 1000
