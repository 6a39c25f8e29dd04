title: A learned prior for motion direction
# After Chalk, Seitz & Seriès (2010): two sessions of 850 trials, in which most motion is 32° to either side.
standard: []
simulations:
  learners:
    participants: 12
    observer:
      model: family
      family: direction_prior
      member: two_peaks
      parameters:
        sensory_sd: {between: [8, 22]}
        motor_sd: {between: [6, 14]}
        lapse: {between: [0.01, 0.15]}
        peak: {between: [24, 44]}
        prior_sd: {between: [12, 30]}
    procedure:
      sessions: 2
      trials: 850
      factors: {angle: [0, 16, -16, 48, -48, 64, -64, 32, 32, 32, 32, 32, 32, 32, 32, -32, -32, -32, -32, -32, -32, -32, -32]}
      uniform: {kind: [0, 850]}
      # 250 trials have no stimulus (0 / 0 is no value), and 100 are at full contrast.
      columns: {stimulus: angle if kind > 250 else 0 / 0, clear: kind > 750}
observers:
  directions: {family: direction_prior}
