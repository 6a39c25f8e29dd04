title: A slow-speed prior that drifts
# After Sotiropoulos, Seitz & Seriès (2011): five sessions, each with a test before and after exposure to fast motion.
standard: []
simulations:
  learners:
    participants: 12
    observer:
      model: family
      family: speed_prior
      member: both
      parameters:
        noise: {between: [0.6, 1.4]}
        prior_mean: {between: [-0.8, 0.2]}
        within: {between: [0.2, 1.2]}
        between: {between: [0.05, 0.35]}
    procedure:
      sessions: 5
      trials: 432
      factors: {level: [0.08, 0.53], oblique: [0, 1]}
observers:
  speed: {family: speed_prior}
