"""All of a model's fixed and random effects, as two arrays: those that everyone shares, and each participant's own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from trialwise.errors import InputError, suggest
from trialwise.models.terms.formulas import Term, columns, fixed_matrix
from trialwise.models.terms.model import STATE, Model

MAX_SHARED = 1000
MAX_OWN = 300
MAX_DESIGN_VALUES = 200_000_000
MAX_CORRELATED = 16
FEWEST_TO_CORRELATE = 4
LKJ_SHAPE = 2.0
DAYS = ("participant", "session")
# A first day is often noisier than the rest. With one SD for all days, that noise would pass for learning that goes
# with the starting level. So from three sessions on it has an SD of its own, with a prior this much wider.
FIRST_DAY_PRIOR = 1.5
GROUP_SCALE_PRIOR = 0.6
MOST_SCALED_GROUPS, FEWEST_TO_SCALE = 8, 3


@dataclass(frozen=True)
class Spread:
    """The SD of one random effect."""

    family: str
    label: str
    factor: str
    prior: float
    term: Term = ()
    """The variables that the effect multiplies."""
    levels: int = 0
    """How many levels the grouping factor has."""


@dataclass
class Block:
    """Coefficients, each with its column of the design."""

    design: np.ndarray
    owner: np.ndarray
    """Each one's parameter."""
    spread: np.ndarray
    """The index of each one's SD, or -1 for a fixed effect."""
    prior: np.ndarray
    """A fixed effect's prior SD."""
    labels: list[str]

    @classmethod
    def of(cls, entries: list[tuple[np.ndarray, int, int, float, str]], cells: int) -> "Block":
        design = np.column_stack([np.empty((cells, 0)), *(entry[0] for entry in entries)])
        owner, spread, prior = (
            np.array([entry[k] for entry in entries], kind) for k, kind in ((1, int), (2, int), (3, float))
        )
        return cls(design, owner, spread, prior, [entry[4] for entry in entries])


@dataclass
class GroupScales:
    """How much more people differ in one group than in another: in where they start, and in how they change.

    With one SD for all, a small and varied group beside a large and uniform one would get far too narrow an interval.
    """

    contrasts: np.ndarray
    """Groups x (groups - 1), scaled so that the log ratio of any two groups has the prior SD GROUP_SCALE_PRIOR."""
    group: np.ndarray
    """Each participant's row in `contrasts`."""
    labels: list[str]
    members: np.ndarray
    """2 x own coefficients: which have the factor for the start, and which that for change."""

    @property
    def size(self) -> int:
        return len(self.members) * self.contrasts.shape[1]

    def log_factors(self, free: Any) -> Any:
        """... x groups x 2, from standard normal values in the last axis."""
        return self.contrasts @ free.reshape(*free.shape[:-1], -1, len(self.members))


@dataclass
class Coefficients:
    """Given the hyperparameters (SDs, correlations, then group scales, all unconstrained), all coefficients are jointly
    normal."""

    shared: Block
    own: Block
    person: np.ndarray
    """Each cell's participant."""
    spreads: list[Spread]
    correlated: list[int]
    """The own coefficients that are correlated."""
    mixing: np.ndarray
    """Turns the effects that have the SDs and correlations into the own coefficients."""
    parameters: int
    group_scales: GroupScales | None = None

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

    @property
    def sds_and_correlations(self) -> int:
        return len(self.spreads) + len(self.correlated) * (len(self.correlated) - 1) // 2

    @property
    def hyperparameters(self) -> int:
        return self.sds_and_correlations + (self.group_scales.size if self.group_scales else 0)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The own coefficients of `end` that follow from one of `start` and from learning, each with that one."""
        return [(end, start) for end, start in np.argwhere(self.mixing).tolist() if end != start]

    def predictors(self, shared: Any, own: Any, xp: Any = np) -> Any:
        """Parameters x cells."""
        of_shared, of_own = (np.eye(self.parameters)[block.owner].T for block in (self.shared, self.own))
        return (of_shared * shared) @ self.shared.design.T + of_own @ (self.own.design * own[self.person]).T

    def at(self, rows: tuple[np.ndarray, np.ndarray, np.ndarray], shared: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Parameters x ... x rows, for draws of coefficients at some rows of (shared design, own design, person)."""
        predictors = np.empty((self.parameters, *shared.shape[:-1], len(rows[2])))
        for index in range(self.parameters):
            predictors[index] = shared[..., self.shared.owner == index] @ rows[0][:, self.shared.owner == index].T
            for column in np.flatnonzero((self.own.owner == index) & rows[1].any(axis=0)):
                predictors[index] += own[..., rows[2], column] * rows[1][:, column]
        return predictors

    def rows(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.shared.design[cells], self.own.design[cells], self.person[cells]

    def sds(self, hyper: Any, xp: Any = np) -> tuple[Any, Any]:
        """The SDs and their log prior. Softplus is a log near zero and linear above, where posteriors have no skew."""
        free, scales = hyper[..., : len(self.spreads)], np.array([spread.prior for spread in self.spreads])
        relative = xp.logaddexp(free, 0) / 4
        return scales * relative, (-(relative**2) / 2 - xp.logaddexp(-free, 0)).sum(axis=-1)

    def correlation_root(self, hyper: Any, xp: Any = np) -> tuple[Any, Any]:
        """The Cholesky factor of the correlations, from partial correlations, and its LKJ log prior."""
        size = len(self.correlated)
        rows, cols = np.tril_indices(size, -1)
        placement = np.zeros((len(rows), size, size))
        placement[np.arange(len(rows)), rows, cols] = 1
        free = hyper[..., len(self.spreads) : self.sds_and_correlations]
        log_left = -2 * (xp.logaddexp(free, -free) - np.log(2))  # log(1 - tanh^2)
        before = xp.tensordot(log_left, placement, 1) @ np.triu(np.ones((size, size)), 1)
        root = (xp.tensordot(xp.tanh(free), placement, 1) + np.eye(size)) * xp.exp(before / 2)
        return root, ((LKJ_SHAPE + (size - 2 - cols) / 2) * log_left).sum(axis=-1)

    def prior(self, hyper: Any, xp: Any = np) -> tuple[Any, Any, Any]:
        """The shared coefficients' SDs, a square root of the own ones' covariance, and the log prior of both.

        Where groups vary unequally there is a root for each participant.
        """
        sds, log_prior = self.sds(hyper, xp)
        of_shared, of_own = (
            (block.spread[:, None] == np.arange(len(self.spreads))) * 1.0 for block in (self.shared, self.own)
        )
        root = np.eye(len(of_own))
        if self.correlated:
            correlations, log_lkj = self.correlation_root(hyper, xp)
            pick = root[self.correlated]
            root, log_prior = root - pick.T @ pick + pick.T @ correlations @ pick, log_prior + log_lkj
        own_sds = of_own @ sds
        if scales := self.group_scales:
            free = hyper[self.sds_and_correlations :]
            own_sds = own_sds * xp.exp(scales.log_factors(free) @ scales.members)[scales.group]
            log_prior = log_prior - (free**2).sum() / 2
        return self.shared.prior + of_shared @ sds, self.mixing @ (own_sds[..., None] * root), log_prior


def lay_out(
    model: Model, variables: pd.DataFrame, person: np.ndarray, correlated: list[str] | None, lenient: bool
) -> Coefficients:
    entries: dict[bool, list[tuple[np.ndarray, int, int, float, str]]] = {False: [], True: []}
    spreads: dict[Spread, int] = {}
    candidates: dict[int, str] = {}
    for owner, (name, parameter) in enumerate(model.free.items()):
        quantity = parameter.quantity
        matrix, labels, is_level = fixed_matrix(parameter.formula, variables)
        priors = np.where(is_level, quantity.spread, quantity.effects or quantity.spread)
        entries[False] += [
            (c, owner, -1, p, f"{name}: {label}") for c, p, label in zip(matrix.T, priors, labels, strict=True)
        ]
        for factor, terms in parameter.formula.random.items():
            is_own = "participant" in factor
            level = variables.groupby(list(factor)).ngroup()
            slot = (level.groupby(person).rank(method="dense") - 1 if is_own else level).to_numpy(int)
            for term in terms:
                matrix, labels = columns(term, terms, variables)
                for column, label in zip(matrix.T, labels, strict=True):
                    _check_size(
                        len(entries[False]) + (slot.max() + 1) * (not is_own),
                        len(entries[True]) + (slot.max() + 1) * is_own,
                        len(person),
                    )
                    spread = Spread(parameter.family, label, ":".join(factor), quantity.sd, term, level.nunique())
                    first_spread = spread
                    if name == STATE and factor == DAYS and model.clock.sessions > 2 and person.max() > 0:
                        prior, people = FIRST_DAY_PRIOR * quantity.sd, int(person.max()) + 1
                        first_spread = replace(spread, label="first session", prior=prior, levels=people)
                    if factor == ("participant",) and name == parameter.family:
                        candidates[len(entries[True])] = name
                    for index in range(slot.max() + 1):
                        title = f"{name}: {label} | {':'.join(factor)}" + f" {index + 1}" * bool(slot.max())
                        number = spreads.setdefault(spread if index else first_spread, len(spreads))
                        entries[is_own].append((column * (slot == index), owner, number, 0.0, title))
    _check_size(len(entries[False]), len(entries[True]), len(person))
    for name in correlated or ():
        if name != "all" and name not in candidates.values() and not lenient:
            known = dict.fromkeys(candidates.values())
            raise InputError(f'`correlated`: "{name}" has no `(... | participant)` term. {suggest(name, known)}')
    covary = correlated is None or "all" in correlated or {"start", "end"} <= set(correlated)
    if correlated is None:
        correlated = ["start", "end"] if person.max() + 1 >= FEWEST_TO_CORRELATE else []
    joint = [index for index, name in candidates.items() if name in correlated or "all" in correlated]
    if len(joint) > MAX_CORRELATED:
        raise InputError(
            f"`correlated` takes at most {MAX_CORRELATED} effects, and these parameters have {len(joint)}."
        )
    shared, own = (Block.of(entries[is_own], len(person)) for is_own in (False, True))
    coefficients = Coefficients(
        shared, own, person, list(spreads), joint if len(joint) > 1 else [], np.eye(len(own.owner)), len(model.free)
    )
    if covary:
        _end_from_learning(coefficients, model)
    return coefficients


def _end_from_learning(coefficients: Coefficients, model: Model) -> None:
    """Let participants differ in start and in learning, wherever `start` and `end` have the same random term.

    Who starts high mostly ends high. Priors on start and end as separate effects would presume that worse starters
    learn more, and in a small study would widen every interval of learning.
    """
    own, spreads = coefficients.own, coefficients.spreads
    starts = {label.removeprefix("start: "): i for i, label in enumerate(own.labels) if label.startswith("start: ")}
    for end, label in enumerate(own.labels):
        if label.startswith("end: ") and (term := label.removeprefix("end: ")) in starts:
            coefficients.mixing[end, [starts[term], end]] = 1, model.direction
            own.labels[end] = f"{model.change_name}: {term}"
            spreads[own.spread[end]] = replace(spreads[own.spread[end]], family=model.change_name)


def scale_by_group(coefficients: Coefficients, model: Model, groups: pd.Series) -> GroupScales | None:
    """`groups` has each participant's. Few and tiny groups cannot show how much they vary."""
    groups = groups.cat.remove_unused_categories()
    sizes = groups.value_counts()
    if not 2 <= len(sizes) <= MOST_SCALED_GROUPS or sizes.min() < FEWEST_TO_SCALE:
        return None
    families = [coefficients.spreads[index].family for index in coefficients.own.spread]
    of_change = ["end", "change", model.change_name, STATE]
    members = np.array([np.isin(families, ["start"]), np.isin(families, of_change)], float)
    contrasts = GROUP_SCALE_PRIOR * helmert(len(sizes)).T / np.sqrt(2)
    return GroupScales(contrasts, groups.cat.codes.to_numpy(int), list(groups.cat.categories), members)


def _check_size(shared: int, own: int, cells: int) -> None:
    if shared > MAX_SHARED or own > MAX_OWN or (shared + own) * cells > MAX_DESIGN_VALUES:
        raise InputError(
            f"the formulas are too large: the limits are {MAX_SHARED} shared coefficients, {MAX_OWN} per participant, "
            f"and {MAX_DESIGN_VALUES:,} values in the design. Use factors with fewer levels, or `state: 0`."
        )
