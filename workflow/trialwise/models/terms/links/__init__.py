"""Links: how a trial depends on the quantities that may change with learning."""

from trialwise.models.terms.links import binary, continuous
from trialwise.models.terms.links.definition import LinkKind

LINKS: dict[str, LinkKind] = {
    "psychometric": binary.PSYCHOMETRIC,
    "choice": binary.CHOICE,
    "accuracy": binary.ACCURACY,
    "detection": binary.DETECTION,
    "normal": continuous.NORMAL,
    "student": continuous.STUDENT,
    "lognormal": continuous.LOGNORMAL,
    "exgaussian": continuous.EXGAUSSIAN,
    "diffusion": continuous.DIFFUSION,
}
"""`LinkName` in config/learning.py lists these names too, since config may not import NumPy."""
