"""Draft a dataset file."""

import re
from pathlib import Path

from trialwise.cli.drafting.draft import draft
from trialwise.config.load import DATASET_NAME, load_project
from trialwise.errors import InputError


def add(name: str, paths: list[Path], encoding: str | None) -> None:
    if not re.fullmatch(DATASET_NAME, name):
        raise InputError(f'"{name}" cannot name a dataset. Use letters, digits, dots, hyphens and underscores.')
    target = Path(load_project().datasets) / f"{name}.yaml"
    if target.exists() or target.with_suffix(".yml").exists():
        raise InputError(f"{target} exists, and was left as it is. Choose another name, or remove it.")
    files = [
        file
        for path in paths
        for file in (sorted(path.rglob("[!.~]*.*")) if path.is_dir() else [path])
        if not file.is_dir()
    ]
    text = draft(
        [file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file for file in files], encoding
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("x", encoding="utf-8") as stream:
        stream.write(text)
    print(f"{text}\nWrote {target}. Look over it, above all any line marked CHECK, then run `trialwise check {name}`.")
