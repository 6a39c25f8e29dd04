title: Tuning to a relevant and an irrelevant dimension
# After Dekker (2021, chapter 2): the 280 test trials of the second half.
standard: []
simulations:
  learners:
    participants: 24
    observer:
      model: family
      family: tuning
      member: both
      parameters:
        first: {between: [0, 0.25]}
        last: {between: [0.75, 1]}
        centre: {between: [0.35, 0.65]}
        width: {between: [0.03, 0.15]}
        irrelevant_weight: {between: [-0.8, 0.8]}
        irrelevant_centre: {between: [0.35, 0.65]}
        irrelevant_width: {between: [0.03, 0.15]}
    procedure: {trials: 280, uniform: {relevant: [0, 1], irrelevant: [0, 1]}}
observers:
  dimensions: {family: tuning}
scores:
  irrelevant_tuning: {measure: fitted, fit: dimensions, parameter: tuning_irrelevant}
tests:
  irrelevant_tuning: {score: irrelevant_tuning}
