"""Every key of a config file does something: mypy finds code that reads it from that very class of settings."""

import ast
import os
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from helpers import ROOT
from mypy import build, nodes, types
from mypy.find_sources import create_source_list
from mypy.options import Options
from mypy.server.subexpr import get_subexpressions
from pydantic import create_model
from trialwise.config.base import Settings
from trialwise.config.dataset import Dataset
from trialwise.config.project import Project, Shared
from trialwise.config.task import Task


def full_name(kind):
    return f"{kind.__module__}.{kind.__qualname__}"


def classes_in(annotation, found):
    """The classes of settings that a file can hold below this annotation."""
    if isinstance(annotation, type) and issubclass(annotation, Settings) and annotation not in found:
        found.add(annotation)
        for field in annotation.model_fields.values():
            classes_in(field.annotation, found)
    for argument in get_args(annotation):
        classes_in(argument, found)
    return found


def possible_classes(inferred):
    match types.get_proper_type(inferred):
        case types.Instance(type=info):
            return [info.fullname]
        case types.UnionType(items=items):
            return [name for item in items for name in possible_classes(item)]
        case types.TypeVarType(upper_bound=bound):
            return possible_classes(bound)
    return []


def assignments(path):
    """The line and name of each attribute that a module sets."""
    attributes = [node for node in ast.walk(ast.parse(Path(path).read_text())) if isinstance(node, ast.Attribute)]
    return {(node.lineno, node.attr) for node in attributes if isinstance(node.ctx, ast.Store)}


@pytest.fixture(scope="module")
def reads():
    """Each class and attribute for which the package holds `value.attribute`, with a value of that class."""
    options = Options()
    options.export_types = options.preserve_asts = options.ignore_missing_imports = True
    options.incremental, options.cache_dir = False, os.devnull
    options.python_executable = None  # other packages' types are not needed, and are slow to check
    sources = create_source_list([str(ROOT / "workflow/trialwise")], options)
    result = build.build(sources, options)
    found = set()
    for source in sources:
        written = assignments(source.path)
        for node in get_subexpressions(result.files[source.module]):
            if isinstance(node, nodes.MemberExpr) and (node.line, node.name) not in written:
                found |= {(name, node.name) for name in possible_classes(result.types.get(node.expr))}
    for template in (ROOT / "workflow/trialwise").rglob("*.html"):
        found |= {(full_name(Dataset), key) for key in re.findall(r"\bdataset\.(\w+)", template.read_text())}
    return found


def says_which_kind(field):
    """Such a key has one value, which chooses the class. pydantic reads it."""
    return get_origin(field.annotation) is Literal and len(get_args(field.annotation)) == 1


def unread_keys(kind, reads):
    return [
        key
        for key, field in kind.model_fields.items()
        if not says_which_kind(field) and not any((full_name(parent), key) in reads for parent in kind.__mro__)
    ]


def test_every_key_is_read_from_its_own_class(reads):
    kinds = classes_in(Dataset | Project, set())
    assert Task in kinds
    unread = {f"{kind.__name__}.{key}" for kind in kinds for key in unread_keys(kind, reads)}
    # The project passes these on to each dataset, and they are read from there.
    passed_on = {f"Project.{key}" for key in Shared.model_fields}
    assert issubclass(Dataset, Shared)
    assert not unread - passed_on, sorted(unread - passed_on)


def test_a_made_up_key_is_unread_even_if_other_classes_have_it(reads):
    made_up = ["name", "value", "columns", "title", "seed", "where", "level", "mean", "status", "width"]
    extended = create_model("Extended", __base__=Task, **dict.fromkeys(made_up, (str, "")))
    assert unread_keys(extended, reads) == made_up
