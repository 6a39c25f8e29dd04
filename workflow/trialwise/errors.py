"""Faults in a user's config or data. They are shown as messages, never as tracebacks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MOST_SHOWN = 40
MOST_CHOICES_LISTED = 30


class InputError(Exception):
    """One or more problems, each saying where, what, and what to do.

    Args:
        *problems: a message for each. They are kept, without repeats, in `problems`.

    Example:
        >>> try:
        ...     study.test(score="lerning")
        ... except InputError as error:
        ...     print(error.problems[0])
    """

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(dict.fromkeys(problems))

    def __str__(self) -> str:
        lines = self.problems[:MOST_SHOWN]
        if len(self.problems) > MOST_SHOWN:
            lines.append(f"... and {len(self.problems) - MOST_SHOWN} more.")
        return "\n".join(lines)


class Problems(list[str]):
    """Gathers problems, so that a user sees all of them at once."""

    @contextmanager
    def gather(self, where: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.extend(f"{where}: {problem}" if where else problem for problem in error.problems)

    def stop(self) -> None:
        if self:
            raise InputError(*self)


def listing(items: Iterable[object], most: int = 12) -> str:
    names = [str(item) for item in items]
    return ", ".join([*names[:most], "..."] if len(names) > most else names)


def suggest(name: str, choices: Iterable[object]) -> str:
    """A sentence that offers the closest choice, or else lists them."""
    by_folded = {str(choice).casefold(): str(choice) for choice in choices}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[close[0]]}"?'
    return f"The choices are: {listing(by_folded.values(), MOST_CHOICES_LISTED) or 'none'}."
