title: Integrating probabilistic cues
# After Dekker (2021, chapter 3, experiment 7): training on four cues at once, then a test on one or four.
standard: []
simulations:
  learners:
    participants: 20
    observer:
      model: family
      family: cues
      member: best_all
      parameters:
        rate: {between: [0.01, 0.08]}
        sharpness: {between: [2, 8]}
        k: {between: [1, 2.5]}
    procedure:
      - {sessions: 5, trials: 80, cues: {probabilities: &cues [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], at_once: 4}}
      - {sessions: 5, trials: 80, factors: {at_once: [1, 4]}, cues: {probabilities: *cues}}
observers:
  integration: {family: cues}
scores:
  total_weight: {measure: fitted, fit: integration, parameter: total_weight}
tests:
  total_weight: {score: total_weight}
