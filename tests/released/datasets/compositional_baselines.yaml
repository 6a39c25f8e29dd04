title: Vector addition and a plain network, on the grid and the polar task
# After Dekker (2021, chapter 4). A sum of two vectors can solve the grid task, and not the polar one.
standard: []
simulations:
  vector_addition_grid:
    participants: 10
    observer: {model: vector_addition}
    procedure: &grid
      sessions: 14
      trials: 25
      factors: {first: [0, 1, 2, 3, 4], second: [0, 1, 2, 3, 4]}
      columns:
        feedback: first == 2 or second == 2
        target_x: (first - 2) * 0.34
        target_y: (second - 2) * 0.34
  vector_addition_polar:
    participants: 10
    observer: {model: vector_addition}
    procedure: &polar
      sessions: 14
      trials: 25
      factors: {first: [0, 1, 2, 3, 4], second: [0, 1, 2, 3, 4]}
      columns:
        feedback: first == 2 or second == 2
        target_x: (second + 1) * 0.17 * cos(first * 1.2566)
        target_y: (second + 1) * 0.17 * sin(first * 1.2566)
  network_grid:
    participants: 10
    observer: {model: network}
    procedure: *grid
  network_polar:
    participants: 10
    observer: {model: network}
    procedure: *polar
scores:
  miss:
    measure: mean
    of: sqrt((response_x - target_x) ** 2 + (response_y - target_y) ** 2)
    where: not feedback and session > 10
tests:
  miss: {test: anova, score: miss, between: group}
