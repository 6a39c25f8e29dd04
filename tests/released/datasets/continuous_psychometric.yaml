title: One psychometric function that changes, against one for each block
# The layout of figure 1 of Cochrane, Lu & Green (2024).
task: {chance: 0.5, scale: linear, unit: deg}
standard: []
simulations:
  learner:
    participants: 1
    observer: {model: curve, function: logistic, signed: true, parameters: {start: 12, end: 2.5, half_life: 600}}
    procedure: {trials: 3800, uniform: {level: [-20, 20]}}
learning:
  continuous: {lapse: {fixed: 0.02}}
  in_blocks:
    curve: blocks
    bases: 38
    changes: [threshold, bias]
    lapse: {fixed: 0.02}
    change: {prior: {spread: 1}}
    bias_change: {prior: {spread: 3}}
figures:
  figure_1:
    columns: 2
    panels:
      - {panel: psychometric_over_time, fit: continuous, title: Continuous time, xlabel: &x Offset (deg), ylabel: &y P(clockwise)}
      - {panel: psychometric_over_time, fit: in_blocks, title: 38 blocks of 100 trials, xlabel: *x, ylabel: *y}
