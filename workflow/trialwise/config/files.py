"""Which files a source's patterns mean, and the fields in their names."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path

from trialwise.config.base import NAME_PATTERN
from trialwise.config.sources import Download, Source
from trialwise.errors import InputError

_TOKEN = re.compile(rf"(\{{{NAME_PATTERN}\}}|\*\*/|\*+)")


@dataclass(frozen=True)
class Found:
    name: str
    fields: dict[str, str]
    downloaded: bool
    pattern: int


def _regex(pattern: str, field: str = "[^/]+?") -> re.Pattern[str]:
    parts, seen = [], set()
    for index, token in enumerate(_TOKEN.split(Path(pattern).as_posix())):
        if index % 2 == 0:
            parts.append(re.escape(token))
        elif token.startswith("{"):
            parts.append(f"(?P={token[1:-1]})" if token in seen else f"(?P<{token[1:-1]}>{field})")
            seen.add(token)
        elif token == "**/":
            parts.append("(?:[^/]+/)*")
        else:
            parts.append("[^/]*" if token == "*" else ".*")
    return re.compile("".join(parts), re.IGNORECASE)


def _on_disk(pattern: str) -> list[str]:
    """Candidates for a pattern. Names below its fixed folder may be in any letter case."""
    parts = Path(pattern).parts
    fixed = next((index for index, part in enumerate(parts) if _TOKEN.search(part)), len(parts))
    rest = ["**", "*"] if "**" in pattern else ["*"] * (len(parts) - fixed)
    # Names that start with a dot or ~$ are the side files that macOS and Excel leave beside real ones.
    paths = map(Path, glob.glob(str(Path(glob.escape(str(Path(*parts[:fixed]))), *rest)), recursive=True))  # noqa: PTH207
    return [path.as_posix() for path in paths if not path.name.startswith("~$") and not path.is_dir()]


def find_files(source: Source, downloads: list[Download]) -> list[Found]:
    """The source's files: pattern by pattern, and by name within each."""
    fetched = [name for download in downloads for name in download.sha256]
    skipped = [_regex(pattern) for pattern in source.skip]
    found: dict[str, Found] = {}
    for index, pattern in enumerate(source.files):
        shortest, longest = _regex(pattern), _regex(pattern, "[^/]+")
        remote = any(map(shortest.fullmatch, fetched))
        matches = [
            match for match in map(shortest.fullmatch, sorted(fetched if remote else _on_disk(pattern))) if match
        ]
        matches = [
            match
            for match in matches
            if not any(skip.fullmatch(name) for skip in skipped for name in (match[0], Path(match[0]).name))
        ]
        if not matches:
            raise InputError(f'no file matches "{pattern}". Paths are relative to the folder that holds the Snakefile.')
        for match in matches:
            other = longest.fullmatch(match[0])
            if other and other.groupdict() != match.groupdict():
                raise InputError(
                    f'"{pattern}" fits {match[0]} in two ways: {match.groupdict()} or {other.groupdict()}. '
                    "Spell out more of the name, or give every part of it a field."
                )
            found.setdefault(match[0], Found(match[0], fields=match.groupdict(), downloaded=remote, pattern=index))
    return list(found.values())
