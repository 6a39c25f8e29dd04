"""Python keyword arguments to settings, with the shorthands, defaults and errors of a dataset file."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from trialwise.config.alternatives import check_alternatives
from trialwise.config.dataset import Dataset
from trialwise.config.load import explain
from trialwise.errors import InputError, Problems


def as_written(value: Any) -> Any:
    """A value as a dataset file holds it: every scalar is text, and a key with None is left out."""
    if isinstance(value, Mapping):
        return {as_written(key): as_written(own) for key, own in value.items() if own is not None}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [as_written(item) for item in value]
    return str(value).lower() if isinstance(value, bool) else str(value)


def _path(location: tuple[str | int, ...], given: Any) -> str:
    """Where an error is. pydantic's locations also hold the kind of a union's member, which the user did not write."""
    found = []
    for part in location:
        key = part.split("\n")[0] if isinstance(part, str) else part
        if (isinstance(given, dict) and key in given) or (isinstance(given, list) and isinstance(key, int)):
            found.append(str(key))
            given = given[key]  # type: ignore[index]
    return ".".join(found)


def parse(kind: Any, keys: Mapping[str, Any]) -> Any:
    """Settings of some kind, such as a `Test` or a `Panel`."""
    given = as_written(keys)
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        parts = [(_path(own["loc"], given), explain(own)) for own in error.errors()]
        raise InputError(*(f"{path}: {problem}" if path else problem for path, problem in parts)) from error


def checked(dataset: Dataset) -> Dataset:
    """The dataset, if every name in it is defined."""
    Problems(f"{'.'.join(key)}: {problem}" for key, problem in dataset.dangling()).stop()
    check_alternatives(dataset)
    return dataset


def with_entries(dataset: Dataset, **sections: Mapping[str, Any]) -> Dataset:
    """A dataset with some more named models, observers or analyses."""
    copy = dataset.model_copy(deep=True)
    settings = {name: getattr(copy, name) for name in Dataset.model_fields}
    for section, entries in sections.items():
        settings[section] = settings[section] | dict(entries)
    return checked(Dataset.model_validate(settings))
