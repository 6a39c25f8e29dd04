"""What all settings share."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from trialwise.errors import suggest


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        """Append the nearest key to each unknown one, which pydantic then reports along with every other problem."""
        if not isinstance(given, dict):
            return given
        known = cls.model_fields
        return {key if key in known else f"{key}\n{suggest(key, known)}": value for key, value in given.items()}


def as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def with_default(key: str, default: str) -> BeforeValidator:
    """Lets the key that says which kind of setting this is be left out."""
    return BeforeValidator(lambda given: {key: default} | given if isinstance(given, dict) else given)


def shorthand(expand: Callable[[str], dict[str, Any]]) -> BeforeValidator:
    """Lets one piece of text stand for a mapping."""
    return BeforeValidator(lambda given: expand(given) if isinstance(given, str) else given)


NAME_PATTERN = r"[A-Za-z][A-Za-z0-9_]{0,79}"


def is_name(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch(NAME_PATTERN, text) is not None


Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")]
Text = Annotated[str, StringConstraints(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
