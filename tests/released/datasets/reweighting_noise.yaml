title: The AHRM's threshold against noise, fitted by the template model
task: {chance: 0.5, unit: contrast}
standard: []
simulations:
  ahrm:
    participants: 6
    observer: {model: ahrm}
    procedure:
      sessions: 6
      trials: 960
      factors: {noise: [0, 0.04, 0.08, 0.16, 0.25, 0.33], down: [2, 3], reference: 45, feedback: 1}
      columns: {late: session > 1}
      staircase: {down: 3, start: 0.15, step: 0.046, highest: 1}
observers:
  noise: {family: template, where: "session in [1, 5, 6]"}
