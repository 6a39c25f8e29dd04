"""A file's bytes as text."""

import gzip
from pathlib import Path

from trialwise.errors import InputError
from trialwise.readers.raw import MAX_BYTES

CHARACTERS_AT_ONCE = 1 << 20


def text_of(path: Path, encoding: str) -> str:
    """With a line feed at the end of each line, whatever the file has there, and with no byte-order mark."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    parts, size = [], 0
    try:
        with opener(path, "rt", encoding=encoding) as stream:
            while part := stream.read(CHARACTERS_AT_ONCE):
                if "\0" in part:
                    raise UnicodeError
                if (size := size + len(part)) > MAX_BYTES:
                    raise InputError(f"a file may hold at most {MAX_BYTES:,} characters when unpacked.")
                parts.append(part)
    except UnicodeError as error:
        raise InputError(
            f"this is not {encoding} text. Name its encoding in the source, such as `encoding: utf-16` (Excel's "
            '"Unicode text") or `encoding: cp1252` (Windows, western Europe).'
        ) from error
    except LookupError as error:
        raise InputError(f'"{encoding}" is not an encoding that Python knows.') from error
    return "".join(parts).removeprefix("\ufeff")
