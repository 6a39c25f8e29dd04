"""What the text and the figures say of a link. It is saved with each fit."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LinkWording:
    sentence: str
    """Opens a sentence of the methods. `{function}` stands for the psychometric function's name."""
    centre: str | None = None
    """The quantity that is the predicted column's own mean or median, and so takes that column's name and unit."""
    centre_is_share: bool = False
    """Whether that mean is of 0s and 1s."""
    in_level_units: tuple[str, ...] = ()
    """The quantities whose axes show the unit of the level."""
    probability_label: str = "Proportion correct"
    """The y axis of the psychometric function."""
    has_signed_levels: bool = False
    """Whether levels lie on both sides of 0, and so cannot be drawn on a log axis."""
    points_note: str = ""
    """A sentence for the caption, where each session's own estimate is drawn."""
