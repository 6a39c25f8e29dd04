simulations:
  learners:
    participants: 2
    observer: {model: curve, parameters: {start: 8, end: 3, half_life: 60}}
    procedure: {trials: 400, factors: {level: [2, 4, 8, 16]}}
task: {chance: 0.5}
standard: [learning]
sampler: {chains: 2, draws: 500}
learning:
  default: {slope: {fixed: 2}, lapse: {fixed: 0.02}, half_life: {fixed: 60}, start: "1", end: "1"}
