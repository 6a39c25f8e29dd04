"""From raw trials to a paper's numbers and figures.

`Study`, `open_fit` and `InputError` are loaded when they are first used, so that importing this takes no time.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trialwise.errors import InputError
    from trialwise.models.saved_fit import open_fit
    from trialwise.study import Study

__all__ = ["WORKFLOW", "InputError", "Study", "open_fit"]

WORKFLOW = str(Path(__file__).parent / "rules" / "workflow.smk")
"""What a study's Snakefile includes."""

_HOMES = {"Study": "trialwise.study", "open_fit": "trialwise.models.saved_fit", "InputError": "trialwise.errors"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trialwise' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
