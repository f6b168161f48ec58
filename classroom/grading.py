"""Run a student's notebook in a process of its own, and put its answers through the checks."""

import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from classroom import grader
from classroom import program as programs
from classroom.program import Cell, Program
from classroom.shell import Outcome
from classroom.statements import bound_in
from course import workers
from course.checks import answers
from course.checks.verdicts import Verdict
from course.errors import CourseError

__all__ = ["Report", "check_notebook"]

TRAINING = "trained agent"  # the name of the row that `train` adds
TRAINING_TIMEOUTS = 12  # a training may take this many times as long as a check
START_SECONDS = 600  # for the lesson's own definitions, whatever the student's cells get


class Report(NamedTuple):
    lesson: str
    verdicts: dict[str, Verdict]  # by the exercise's name
    errors: list[str]  # that the notebook's own cells raised
    notes: list[str]  # on what was skipped in them
    same_as_worked: list[str]  # the exercises whose answer is the worked solution


class _Lost(Exception):
    """A call hung or stopped Python, so the process is of no more use."""


def check_notebook(
    path: str | Path,
    *,
    shown: str | None = None,
    timeout: int = 300,
    train: bool = False,
    stop: threading.Event | None = None,
) -> Report:
    """Execute a notebook's code, and check each answer. The file is not changed.

    Messages call the file `shown`. A cell or a check is ended after `timeout` seconds. Setting
    `stop` ends it all with KeyboardInterrupt.
    """
    # A lesson's target calls today's training code, which an earlier workbook's may not match.
    program, home = programs.read(Path(path), shown, update=train), Path(path).absolute().parent
    grading = Grading(program, timeout, train)
    while True:  # after a cell or a check that hangs or crashes, the rest start again without it
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            workers.start(_grader(program, home, Path(scratch)), count=1) as team,
            suppress(_Lost),
        ):
            return grading.run(_caller(team, stop or threading.Event()))


def _grader(program: Program, home: Path, scratch: Path) -> Callable[[int], grader.Grader]:
    lesson, names = program.lesson, program.names
    return lambda _: grader.start(lesson, names, home, scratch)


def _caller(team: workers.Team, stop: threading.Event) -> Callable[..., Any]:
    def call(seconds: float, method: str, *arguments: Any) -> Any:
        team.submit(0, method, *arguments)
        deadline = time.monotonic() + seconds
        while not stop.is_set():
            try:
                return team.next(timeout=0.1)[1]
            except TimeoutError:
                if time.monotonic() > deadline:
                    raise _Lost("it ran out of time") from None
            except workers.WorkerError as error:
                raise _Lost(f"it stopped Python ({str(error).splitlines()[0]})") from None
        raise KeyboardInterrupt

    return call


class Grading:
    """What is known of one notebook so far. It outlasts the processes that run the code."""

    def __init__(self, program: Program, timeout: int, train: bool) -> None:
        self._program, self._timeout, self._train = program, timeout, train
        self._exercises = list(answers.lesson_named(program.lesson).exercises)
        self._outcomes: dict[int, Outcome] = {}  # by the cell's number
        self._fatal_cells: set[int] = set()
        self._verdicts: dict[str, Verdict] = {}

    def run(self, call: Callable[..., Any]) -> Report:
        """`call(seconds, method, *arguments)` calls a new `Grader`."""
        try:
            call(START_SECONDS, "define", self._program.definitions)
        except _Lost as lost:
            raise CourseError(f"The lesson's own code did not run: {lost}.") from None
        last_cell = {name: cell for cell in self._program.cells for name in bound_in(cell.source)}
        for cell in self._program.cells:
            self._run_cell(call, cell)
            # The student saw the verdict here, before a later cell could change what it uses.
            for name in self._exercises:
                if name in cell.decorated and last_cell.get(name) is cell:
                    self._ask(call, name, self._timeout, "check", name)
        for name in self._exercises:
            # The student may have run a helper's cell first, although it stands further down.
            if name in self._verdicts and "raised NameError" in self._verdicts[name].message:
                del self._verdicts[name]
            self._ask(call, name, self._timeout, "check", name)
        if self._train:
            blank = [
                name for name, each in self._verdicts.items() if each.status == "not attempted"
            ]
            self._ask(call, TRAINING, TRAINING_TIMEOUTS * self._timeout, "train", blank)
        return self._report()

    def _run_cell(self, call: Callable[..., Any], cell: Cell) -> None:
        if cell.number in self._fatal_cells:
            return
        try:
            self._outcomes[cell.number] = call(self._timeout, "run_cell", cell.source)
        except _Lost as lost:
            self._outcomes[cell.number] = Outcome(str(lost), [])
            self._fatal_cells.add(cell.number)
            raise

    def _ask(self, call: Callable[..., Any], name: str, *request: Any) -> None:
        if name in self._verdicts:
            return
        try:
            self._verdicts[name] = call(*request)
        except _Lost as lost:
            self._verdicts[name] = Verdict("failed", f"the check could not run: {lost}")
            raise

    def _report(self) -> Report:
        names = [*self._exercises, TRAINING] if self._train else self._exercises
        verdicts = {name: self._verdicts[name] for name in names}
        errors, notes = [], []
        for cell in self._program.cells:
            if cell.is_optional and not cell.is_own:
                continue
            error, skipped = self._outcomes[cell.number]
            notes += [f"cell {cell.number}: {note}" for note in skipped]
            if not error:
                continue
            errors.append(f"cell {cell.number}: {error}")
            for name in verdicts.keys() & cell.functions:
                if verdicts[name].status == "not attempted":
                    verdicts[name] = Verdict("failed", f"its cell did not run: {error}")
        return Report(self._program.lesson, verdicts, errors, notes, self._program.same_as_worked)
