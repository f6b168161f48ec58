"""Options of the form NAME=VALUE."""

import ast
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from course.errors import CourseError


def split_settings(settings: Iterable[str], option: str = "--set") -> Iterator[tuple[str, str]]:
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise CourseError(f"{option} takes NAME=VALUE, and got {setting!r}.")
        yield name, text


def literal(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return text
