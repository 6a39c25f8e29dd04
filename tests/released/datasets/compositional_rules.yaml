title: Learning two rules in a polar task
# After Dekker (2021, chapter 4): 14 blocks of 25 stimuli, with feedback on one ring and one spoke.
standard: []
simulations:
  learners:
    participants: 16
    observer:
      model: family
      family: polar
      member: random_first_both
      parameters: {switch: {between: [2, 6]}, second_switch: {between: [7, 13]}}
    procedure:
      sessions: 14
      trials: 25
      factors: {first: [0, 1, 2, 3, 4], second: [0, 1, 2, 3, 4]}
      columns:
        feedback: first == 2 or second == 2
        target_x: (second + 1) * 0.17 * cos(first * 1.2566)
        target_y: (second + 1) * 0.17 * sin(first * 1.2566)
observers:
  rules: {family: polar, where: not feedback}
scores:
  switch_difference: {measure: fitted, fit: rules, parameter: switch_difference}
tests:
  one_rule_first: {score: switch_difference}
