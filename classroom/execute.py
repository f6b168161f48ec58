"""Execute a lesson through papermill, after checking its parameters."""

import ast
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4, writes

from classroom.settings import literal, split_settings
from course import lessons, options
from course.errors import CourseError
from course.runs import folders
from course.runs.files import as_json, write_bytes

__all__ = ["run_lesson"]

_USERS_ERRORS = ("CourseError", "PriceFileError", "LogError")  # no traceback is kept for these


def parse_settings(lesson: str | Path, settings: Iterable[str]) -> dict[str, Any]:
    """Turn NAME=VALUE texts into values. A parameter that takes text gets it as it was typed."""
    defaults, kinds, values = lessons.parameters(lesson), lessons.parameter_kinds(lesson), {}
    for name, text in split_settings(settings):
        value = literal(text)
        is_unset = value is None and defaults.get(name) is None
        values[name] = text if kinds.get(name) == "str" and not is_unset else value
    return values


def _check(notebook: Path, values: dict[str, Any]) -> None:
    """papermill only warns about an unknown name, and would run the whole budget with a typo."""
    defaults, kinds = lessons.parameters(notebook), lessons.parameter_kinds(notebook)
    for name, value in values.items():
        options.require_known(name, defaults, "This lesson has no parameter")
        if not (value is None and defaults[name] is None):
            options.require_type(name, value, kinds[name])
        try:
            as_json(ast.literal_eval(repr(value)))
        except (ValueError, TypeError, SyntaxError):
            raise CourseError(
                f"{name} is {value!r}; it may hold only finite numbers, text, lists and tables."
            ) from None


def inject(notebook: NotebookNode, after: int, values: dict[str, Any]) -> None:
    """Set parameters in a new cell. papermill's own way would turn a tuple into text."""
    source = "\n".join(f"{name} = {value!r}" for name, value in values.items())
    cell = v4.new_code_cell(source, metadata={"tags": ["injected-parameters"]})
    notebook.cells.insert(after + 1, cell)


def run_lesson(
    lesson: str | Path, out: str | Path | None = None, *, progress: bool = False, **values: Any
) -> Path:
    """Execute a lesson with these parameter values and return its run folder, `out` or a new one.

    The folder also gets the executed notebook. Paths among the values are relative to the caller's
    working folder.
    """
    import papermill

    path = lessons.find(lesson)
    if "run_dir" in values:
        raise CourseError("Give the run's folder with --out, not as run_dir.")
    values = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in values.items()}
    _check(path, values)
    notebook, chosen = lessons.read(path), lessons.parameters(path) | values
    name = lessons.name_of(notebook) or path.stem  # a copy may go by another name
    folder = folders.choose(out, {"lesson": name, "budget": "", "seed": 0} | chosen)
    notebook.cells = [c for c in notebook.cells if not lessons.has_tag(c, "injected-parameters")]
    after = [lessons.has_tag(cell, "parameters") for cell in notebook.cells].index(True)
    inject(notebook, after, values | {"run_dir": str(folder)})

    failed = folder / "failed.ipynb"
    with tempfile.TemporaryDirectory() as scratch:
        # Both lie here, since papermill fills in {braces} that it finds in a path.
        source, executed = Path(scratch) / "source.ipynb", Path(scratch) / "executed.ipynb"
        source.write_text(writes(notebook), encoding="utf-8")
        try:
            papermill.execute_notebook(
                source,
                executed,
                progress_bar=progress,
                request_save_on_cell_execute=False,
                kernel_name="python3",
                start_timeout=600,  # a busy machine may need more than the usual minute
            )
        except papermill.PapermillExecutionError as error:
            kept = ""
            if (folder / "run.json").exists() and error.ename not in _USERS_ERRORS:
                write_bytes(failed, executed.read_bytes())
                kept = f"\nThe traceback is in {failed}."
            raise CourseError(f"The lesson stopped. {error.ename}: {error.evalue}{kept}") from None
        statuses = {cell.metadata.papermill.status for cell in lessons.read(executed).cells}
        if statuses != {"completed"}:  # papermill swallows Ctrl-C
            raise KeyboardInterrupt(folder)
        write_bytes(folder / path.name, executed.read_bytes())
        failed.unlink(missing_ok=True)
    return folder
