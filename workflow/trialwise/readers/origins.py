"""Where a row came from, in words."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Origins:
    frames: Collection[str] = ()
    """The names under `file` that are data frames, and not files."""

    def position(self, file: str, line: int) -> str:
        """A line of a file, or a row of a data frame with the way to look it up."""
        return f"row {line} (`.iloc[{line - 1}]`)" if file in self.frames else f"line {line}"

    def place(self, file: str, line: int) -> str:
        return f"{file}, {self.position(file, line)}"
