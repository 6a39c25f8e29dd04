title: Threshold against external noise, before and after learning
# After Dosher & Lu (1999): eight noise levels, each with a 2-down-1-up and a 3-down-1-up staircase.
task: {chance: 0.5, unit: contrast}
standard: []
simulations:
  learners:
    participants: 6
    observer:
      model: family
      family: template
      member: enhancement_exclusion
      parameters:
        gain: {between: [1, 3]}
        additive: {between: [0.02, 0.08]}
        exponent: {between: [1.5, 2.8]}
        multiplicative: {between: [0.05, 0.45]}
        additive_change: {between: [0.1, 0.7]}
        external_change: {between: [0.4, 0.85]}
    procedure:
      sessions: 4
      trials: 1440
      factors: {noise: [0, 0.02, 0.04, 0.08, 0.12, 0.16, 0.25, 0.33], down: [2, 3]}
      columns: {late: session > 2}
      staircase: {down: 3, start: 0.15, step: 0.046, highest: 1}
observers:
  noise: {family: template}
scores:
  enhancement: {measure: fitted, fit: noise, model: enhancement_exclusion, parameter: additive_change}
tests:
  enhancement: {score: log(enhancement)}
