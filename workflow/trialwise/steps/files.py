"""Reading and writing the files that steps pass to each other, and those for people."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from trialwise.tables import for_spreadsheets


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write(path: str | Path, content: Any) -> None:
    """A table as Parquet or CSV, plain data as JSON, or text or bytes as they are."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame) and path.suffix == ".parquet":
        content.to_parquet(path, index=False)
    elif isinstance(content, pd.DataFrame):
        for_spreadsheets(content).to_csv(path, index=False, float_format="%.12g", lineterminator="\n")
    elif isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, str):
        path.write_text(content, encoding="utf-8", newline="\n")
    elif isinstance(content, BaseModel):
        write(path, content.model_dump_json(indent=1))
    else:
        write(path, json.dumps(content, indent=1, ensure_ascii=False))
