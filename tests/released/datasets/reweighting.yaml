title: The AHRM with and without feedback, at high and low accuracy
task: {chance: 0.5, unit: contrast}
standard: []
# One step down after each correct answer: steps up of 5.67 and 1.86 hold accuracy at 85% and 65%.
simulations:
  high_feedback:
    participants: 12
    observer: &ahrm {model: ahrm}
    procedure: {sessions: 6, trials: 300, factors: &with {reference: 45, noise: 0.33, feedback: 1}, staircase: &high {down: 1, step_ratio: 5.67, step: 0.01, start: 0.8, highest: 1}}
  high_none:
    participants: 12
    observer: *ahrm
    procedure: {sessions: 6, trials: 300, factors: &without {reference: 45, noise: 0.33, feedback: 0}, staircase: *high}
  low_feedback:
    participants: 12
    observer: *ahrm
    procedure: {sessions: 6, trials: 300, factors: *with, staircase: &low {down: 1, step_ratio: 1.86, step: 0.02, start: 0.25, highest: 1}}
  low_none:
    participants: 12
    observer: *ahrm
    procedure: {sessions: 6, trials: 300, factors: *without, staircase: *low}
scores:
  contrast: {measure: mean, of: log10(level), by: session}
  learning: contrast_1 - contrast_6
tests:
  high_feedback: {score: learning, where: group == "high_feedback"}
  high_none: {score: learning, where: group == "high_none"}
  low_feedback: {score: learning, where: group == "low_feedback"}
  low_none: {score: learning, where: group == "low_none"}
figures:
  thresholds:
    width_mm: 140
    panels:
      - {panel: comparison, scores: [contrast_1, contrast_2, contrast_3, contrast_4, contrast_5, contrast_6],
         labels: [1, 2, 3, 4, 5, 6], xlabel: Session, ylabel: Threshold (log₁₀ contrast)}
