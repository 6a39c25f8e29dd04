title: The IRT's transfer to a new location or a new orientation
task: {chance: 0.5, unit: contrast, staircase: {down: 3}}
standard: [scores]
simulations:
  new_location:
    participants: 12
    observer: &irt {model: irt}
    procedure:
      - &training {sessions: 6, trials: 300, factors: {reference: -22.5, location: 1, noise: 0.25, feedback: 1}, staircase: &track {down: 3, start: 0.4, highest: 1}}
      - {sessions: 2, trials: 300, factors: {reference: -22.5, location: 2, noise: 0.25, feedback: 1}, staircase: *track}
  new_orientation:
    participants: 12
    observer: *irt
    procedure:
      - *training
      - {sessions: 2, trials: 300, factors: {reference: 67.5, location: 1, noise: 0.25, feedback: 1}, staircase: *track}
scores:
  transfer: {measure: learning, early: 1, late: 7, relative: true}
tests:
  transfer: {score: log(transfer), between: group}
