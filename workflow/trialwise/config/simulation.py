"""Simulated observers, the procedures that they run in, and plans for experiments."""

from math import prod
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from trialwise.config.base import Count, Name, Positive, Settings, Share, Text, as_list, shorthand
from trialwise.config.learning import CurveName
from trialwise.config.task import Function, Staircase

MAX_TRIALS = 20_000_000
Numbers = Annotated[list[float], BeforeValidator(as_list), Field(min_length=1)]


class Varying(Settings):
    """A parameter's value in each simulated participant. A number alone gives everyone that value."""

    median: float | None = None
    """The median of a log-normal distribution."""
    spread: Annotated[float, Field(ge=0, le=3)] = 0
    """Its SD, in natural logs."""
    between: tuple[float, float] | None = None
    """The ends of a uniform distribution, in place of those."""

    @model_validator(mode="after")
    def _has_one_distribution(self) -> Self:
        if (self.median is None) == (self.between is None):
            raise ValueError("give `median` or `between`")
        return self


Parameters = dict[Name, Annotated[Varying, shorthand(lambda number: {"median": number})]]


class CurveObserver(Settings):
    """A psychometric function whose threshold follows a learning curve, over the trials in each condition."""

    model: Literal["curve"]
    curve: CurveName = "exponential"
    """The curve, with the parameters that it has as a learning model. `end` is at the last trial."""
    function: Function = "weibull"
    """The psychometric function."""
    signed: bool = False
    """Whether levels are signed, and the observer gives a `response` of 1 for positive and 0 for negative."""
    parameters: Parameters = {}
    """`start`, `end` and the curve's own, in trials; and `slope` (2), `lapse` (0.02), and `transfer` (0), the share of
    practice in other conditions that counts."""


class FamilyObserver(Settings):
    """One of the observers that can be fitted."""

    model: Literal["family"]
    family: Name
    """Its family."""
    member: Name
    """Its name in that family."""
    parameters: Parameters = {}
    """All of its parameters."""


class Learner(Settings):
    """A mechanistic learner. docs/simulation.md lists each one's parameters and the columns that it needs."""

    model: Literal["bspl", "bspl_sigmoid", "ahrm", "irt", "category", "vector_addition", "network"]
    parameters: Parameters = {}
    """Values in place of its defaults."""


class Track(Staircase):
    """A staircase for each combination of the factors. It carries its level from one session to the next."""

    start: Positive
    """The first level."""
    step: Annotated[float, Field(gt=0, le=1)] = 0.05
    """A step down, in log10 units."""
    highest: Positive | None = None
    """The highest level that can be shown."""


class QuickChange(Settings):
    """qCD (Zhao, Lesmes & Lu, 2019): each level is the one that will say most about an exponential learning curve."""

    thresholds: tuple[Positive, Positive]
    """The range that the first and the final threshold may lie in."""
    half_lives: tuple[Positive, Positive]
    """The range of half-lives, in trials."""
    slope: Positive = 2
    """The Weibull slope that is assumed."""
    lapse: Annotated[float, Field(ge=0, le=0.2)] = 0.02
    """The lapse rate that is assumed."""


class Cues(Settings):
    """Probabilistic cues, as the columns `cue_1`, `cue_2`, ... with an `outcome`."""

    probabilities: Annotated[list[Share], Field(min_length=2, max_length=32)]
    """For each cue, the chance of outcome 1 when it is shown alone."""
    at_once: Annotated[int, Field(ge=1, le=32)] = 1
    """How many are drawn for a trial, without replacement. A factor `at_once` overrides it."""


class Phase(Settings):
    """Some sessions with one design."""

    trials: Count
    """In each session."""
    sessions: Annotated[int, Field(ge=1, le=1000)] = 1
    """How many sessions."""
    factors: dict[Name, Numbers] = {}
    """Columns that are crossed. Repeat a value to make it commoner. A factor `level` gives constant stimuli, and a
    factor `down` staircases with different rules."""
    order: Literal["interleaved", "blocked", "fixed"] = "interleaved"
    """Of the first factor: at random, in one block per value, or taking turns. The others are always at random."""
    uniform: dict[Name, tuple[float, float]] = {}
    """Columns that are drawn from a range."""
    cues: Cues | None = None
    """See below."""
    columns: dict[Name, Text] = {}
    """Further columns, as expressions on these."""
    staircase: Track | None = None
    """See below."""
    qcd: QuickChange | None = None
    """Chooses the levels or, beside a staircase, only keeps its estimate (`qcd_start`)."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if (self.staircase or self.qcd) and "level" in (*self.factors, *self.uniform, *self.columns):
            raise ValueError("a staircase or qCD sets `level`, so nothing else may")
        if prod(map(len, self.factors.values())) > 10_000:
            raise ValueError("the factors may have at most 10,000 combinations")
        return self


class Simulation(Settings):
    """A group of simulated participants."""

    participants: Annotated[int, Field(ge=1, le=10_000)]
    """How many."""
    observer: Annotated[CurveObserver | FamilyObserver | Learner, Field(discriminator="model")]
    """Who they are."""
    procedure: Annotated[list[Phase], BeforeValidator(as_list), Field(min_length=1)]
    """What they do, phase by phase."""

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        if self.participants * sum(phase.trials * phase.sessions for phase in self.procedure) > MAX_TRIALS:
            raise ValueError(f"a simulation may have at most {MAX_TRIALS:,} trials")
        return self


class Plan(Settings):
    """Two groups that differ in learning, simulated at several sample sizes."""

    procedure: Phase
    """With a staircase. Its sessions are the blocks of the block-wise analysis."""
    parameters: Parameters = {}
    """The first group's exponential curve, as for a curve observer."""
    pilot: Name | None = None
    """A model of this dataset, whose estimates fill in `parameters` and, if it has two groups, `ratio`."""
    effect: Literal["start", "end", "half_life"] = "half_life"
    """The parameter in which the groups differ."""
    ratio: Positive | None = None
    """The second group's value over the first's."""
    sizes: Annotated[list[Annotated[int, Field(ge=3, le=500)]], Field(min_length=1, max_length=20)]
    """Participants per group."""
    studies: Annotated[int, Field(ge=10, le=10_000)] = 200
    """Simulated studies per size, with the effect and again without it."""
    decisive: Annotated[float, Field(gt=1)] = 10
    """The Bayes factor that counts as decisive."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.procedure.staircase or self.procedure.sessions < 3 or self.procedure.factors:
            raise ValueError("the procedure needs a staircase, at least 3 sessions, and no factors")
        if not self.pilot and not (self.ratio and {"start", "end", "half_life"} <= self.parameters.keys()):
            raise ValueError("give `ratio` and the `parameters` start, end and half_life, or name a `pilot`")
        return self

    def group(self, participants: int, has_effect: bool) -> Simulation:
        own, ratio = self.parameters[self.effect], self.ratio if has_effect and self.ratio else 1
        scaled = (
            {"between": tuple(end * ratio for end in own.between)}
            if own.between
            else {"median": (own.median or 0) * ratio}
        )
        observer = CurveObserver(
            model="curve", parameters=self.parameters | {self.effect: own.model_copy(update=scaled)}
        )
        return Simulation(participants=participants, observer=observer, procedure=[self.procedure])
