"""The cells that run when a workbook is checked, or when `course train --code` uses it.

The lesson's definitions run first, so none can be missing. Then come the workbook's cells, whole
and in its order. Those in which the lesson trains or draws run only if an answer needs them.
"""

import ast
import copy
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode

from classroom import matching, merging, workbook
from classroom.statements import Statement, bound_in, statements_in
from course import lessons
from course.checks import answers, content
from course.errors import CourseError
from course.runs import code

MOST_CELLS = 2000
MOST_CHARACTERS = 1_000_000  # of code


class Cell(NamedTuple):
    source: str
    number: int  # among the workbook's code cells, from 1
    is_optional: bool  # the lesson trains or draws in it
    is_own: bool  # the student wrote or edited it
    is_added: bool  # it is none of the lesson's cells
    functions: list[str]
    decorated: list[str]  # the exercises that its `@answer` lines name


class _Line(NamedTuple):
    cell: Cell
    statement: Statement


@dataclass(frozen=True)
class Program:
    lesson: str
    definitions: list[str]  # the lesson's, with a stub for each exercise
    cells: list[Cell]
    essential: list[Cell]  # without the added cells on which no answer or definition depends
    names: set[str]  # that the workbook's cells bind, whether or not they run
    same_as_worked: list[str]  # the exercises whose answer is the worked solution


def read(path: Path, shown: str | None = None, update: bool = False) -> Program:
    """Messages call the file `shown`. With `update`, read it as `course update` would leave it."""
    notebook, shown = lessons.read(path, shown), shown or str(path)
    lesson = matching.lesson_of(notebook)
    if lesson is None:
        raise CourseError(f"{shown} is not one of the lessons: it has no `@answer` line.")
    characters = sum(len(cell.source) for cell in notebook.cells if cell.cell_type == "code")
    if len(notebook.cells) > MOST_CELLS or characters > MOST_CHARACTERS:
        raise CourseError(
            f"{shown} has more than {MOST_CELLS:,} cells or {MOST_CHARACTERS:,} characters of code."
        )
    if update and workbook.recorded(notebook) not in (None, workbook.recorded(_blank(lesson))):
        earlier, notebook = notebook, copy.deepcopy(_blank(lesson))
        merging.carry_over(earlier, notebook)
    return program_of(notebook, lesson)


def program_of(notebook: NotebookNode, lesson: str) -> Program:
    blank = _blank(lesson)
    definitions = [cell.source for cell in blank.cells if _is_definition(cell)]
    cells = _cells_of(notebook, blank)
    lines = [_Line(cell, each) for cell in cells for each in statements_in(cell.source)]
    exercises = answers.lesson_named(lesson).exercises
    defined = set().union(*map(bound_in, definitions))
    needed = _needed(lines, defined, set(exercises))
    running = [cell for cell in cells if not cell.is_optional or cell.number in needed]
    return Program(
        lesson,
        definitions,
        running,
        essential=[
            cell
            for cell in running
            if not cell.is_added or cell.number in needed or exercises.keys() & cell.functions
        ],
        names={name for line in lines for name in line.statement.binds},
        same_as_worked=[name for name in exercises if _is_copied(exercises[name], lines)],
    )


@functools.cache
def _blank(lesson: str) -> NotebookNode:
    found = answers.lesson_named(lesson)
    return workbook.generate(found.notebook, found.path.name)


def _is_definition(cell: NotebookNode) -> bool:
    return any(lessons.has_tag(cell, tag) for tag in ("parameters", "export"))


def _cells_of(notebook: NotebookNode, blank: NotebookNode) -> list[Cell]:
    matches = [each for each in matching.match(notebook, blank) if each.cell.cell_type == "code"]
    cells = []
    for number, each in enumerate(matches, start=1):
        origin, decorated = each.origin, matching.decorated_in(each.cell)
        if decorated and not each.is_own:
            continue  # an untouched stub must not replace an answer that stands above it
        if origin is None:
            is_optional = not each.is_own
        else:
            is_optional = not (_is_definition(origin) or matching.decorated_in(origin))
        functions = matching.functions_in(each.cell)
        is_added = each.is_own and origin is None
        cells.append(
            Cell(each.cell.source, number, is_optional, each.is_own, is_added, functions, decorated)
        )
    return cells


def _needed(lines: list[_Line], defined: set[str], exercises: set[str]) -> set[int]:
    """The numbers of the cells on which the answers and the lesson's definitions depend."""
    binders: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        for name in line.statement.binds:
            binders.setdefault(name, []).append(index)

    def sources(name: str, reader: int) -> list[int]:
        found = binders.get(name, [])
        own = [index for index in found if lines[index].cell.is_own]
        nearest = [index for index in found if index < reader][-1:] or found[:1]
        return own if name in defined else own + nearest

    waiting = [
        index
        for name in defined | exercises
        for index in binders.get(name, [])
        if name in exercises or not lines[index].cell.is_optional
    ]
    reached: set[int] = set()
    while waiting:
        if (index := waiting.pop()) not in reached:
            reached.add(index)
            waiting += [
                each for name in lines[index].statement.reads for each in sources(name, index)
            ]

    statements = [lines[index].statement for index in reached if lines[index].cell.is_own]
    own = {name for each in statements if not each.is_import for name in each.binds}
    changeable = own - defined - exercises
    changing = [line for line in lines if line.cell.is_own and _may_change(line, changeable)]
    return {line.cell.number for line in changing + [lines[index] for index in reached]}


def _may_change(line: _Line, names: set[str]) -> bool:
    """Whether it may change one of these without binding it, as `table.append(0)` does."""
    statement = line.statement
    if statement.is_opaque and not line.cell.is_optional:
        return True
    return bool(statement.reads & names) and not isinstance(statement.node, ast.FunctionDef)


def _is_copied(exercise: content.Exercise, lines: list[_Line]) -> bool:
    """Whether the answer is the worked solution, apart from its comments and layout."""
    found = [line.statement.node for line in lines if exercise.name in line.statement.binds]
    if not (found and isinstance(found[-1], ast.FunctionDef)):
        return False
    worked = content.function_in(exercise.solution)
    own_body, worked_body = (ast.Module(each.body, []) for each in (found[-1], worked))
    return code.outline(code.essentials(own_body)) == code.outline(code.essentials(worked_body))
