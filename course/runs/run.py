"""One execution of a lesson: which trainings it resumes, and its results.json."""

import itertools
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from course import paths
from course.errors import CourseError
from course.runs import checkpoints, folders, notebook
from course.runs.files import differences, lock, write_json
from course.runs.fingerprint import Fingerprint, Leftovers
from course.runs.training import Outcome, Training, require_same_config

Choice = TypeVar("Choice")


class Run:
    """One execution of a lesson. Make it with `start`."""

    def __init__(self, folder: Path, lesson: str, budget: str, seed: int) -> None:
        self.folder, self.lesson, self.budget, self.seed = folder, lesson, budget, seed
        self._trainings: dict[Path, Outcome] = {}
        # Trainings whose results the student has had, in earlier cells and in the current one.
        self._delivered: list[Outcome] = []
        self._in_this_cell: list[Outcome] = []
        self._leftovers: Leftovers = {}
        self._lock = lock(folder, "Shut that kernel down, or use another folder.")

    def __repr__(self) -> str:
        return f"Run of {self.lesson} at budget {self.budget!r} with seed {self.seed}"

    def __fingerprint__(self) -> tuple[str, int]:
        return self.budget, self.seed

    def pick(self, *, smoke: Choice, lesson: Choice, full: Choice) -> Choice:
        """The value for this run's budget."""
        return {"smoke": smoke, "lesson": lesson, "full": full}[self.budget]

    def training(
        self,
        experiment: str,
        seed: int,
        *,
        steps: int,
        state: Mapping[str, Any] | None = None,
        config: Mapping[str, Any] | None = None,
        curve: str | None = None,
        baselines: Mapping[str, float] | None = None,
        resume_from: str = "latest",
        capped: bool = False,
    ) -> Training:
        """A training of `steps` environment steps in `<experiment>/<seed>`, for a `with` block.

        `state` is what a checkpoint holds (see `checkpoints`), and `config` the hyperparameters,
        which must not change on resuming. The metric `curve` is drawn live over `baselines`.
        With `resume_from="best"` it goes back to the checkpoint of that name, if it saved one.
        With `capped`, the loop is expected to call `stop()` within `steps`. If it does not, the
        training says so, and goes on for as many steps again the next time that it is opened.

        It starts afresh, in `<experiment>.2/<seed>` and so on, when a finished cell is run again
        or its `Fingerprint` has changed: a student must never be handed a stale result.
        """
        if not re.fullmatch(r"\w([\w .,=+-]*\w)?", experiment):
            raise CourseError(
                f"{experiment!r} can't name a folder: use letters, digits, spaces, '_' and '-'."
            )
        if resume_from not in ("latest", "best"):
            raise CourseError(f"resume_from is {resume_from!r}; it must be 'latest' or 'best'.")
        if any(each.interrupted for each in self._in_this_cell):  # a script has no cell that ends
            self._end_cell(succeeded=False)
        first = self.folder / experiment / str(int(seed))
        earlier = {self._name(path): each.step for path, each in self._trainings.items()}
        fingerprint = Fingerprint(
            self._name(first), state or {}, self._leftovers, self.folder, earlier
        )
        origin: dict[str, Any] = {"settings": {"steps": int(steps), **(config or {})}, "repeat": 0}
        attempts = _stored_attempts(first)
        stored = {folder: checkpoints.notes_of(folder / "latest.npz") for folder in attempts}
        folder = self._resumable(stored, origin, fingerprint) or _attempt(first, len(stored) + 1)

        training = Training(folder, steps, state, config, curve, baselines, capped)
        training.origin, training.fingerprint = origin, fingerprint.record
        training.surroundings = fingerprint.training(self._name(folder), stored.get(folder, {}))
        training.resume_from = resume_from
        self._trainings[folder] = training.outcome
        self._in_this_cell.append(training.outcome)
        return training

    def _name(self, folder: Path) -> str:
        return folder.relative_to(self.folder).as_posix()

    def _resumable(
        self, stored: dict[Path, dict[str, Any]], origin: dict[str, Any], fingerprint: Fingerprint
    ) -> Path | None:
        """The newest of the stored attempts that may be resumed. Sets `origin["repeat"]`."""
        changes = {folder: self._changes(folder, stored[folder], fingerprint) for folder in stored}
        same = [
            folder
            for folder, record in stored.items()
            if not changes[folder] and not differences(record["settings"], origin["settings"])
        ]
        # A loop may use one name several times.
        origin["repeat"] = len(_finished(self._in_this_cell) & set(same))
        for folder in reversed(same):
            if stored[folder]["repeat"] == origin["repeat"]:
                return None if folder in _finished(self._delivered + self._in_this_cell) else folder
        if stored:
            newest = list(stored)[-1]
            if not self._trainings.keys() & stored:  # a change in this kernel is deliberate
                require_same_config(newest, stored[newest], origin)
            if changes[newest]:
                print(
                    f"Starting afresh beside {self._name(newest)}, because of a change in "
                    f"{', '.join(changes[newest][:4])}."
                )
        return None

    def _changes(self, folder: Path, record: dict[str, Any], fingerprint: Fingerprint) -> list[str]:
        opened = [self._name(each) for each in self._trainings]
        later = opened[opened.index(self._name(folder)) :] if folder in self._trainings else []
        return fingerprint.changes_since(record, later)

    def _end_cell(self, succeeded: bool) -> None:
        if succeeded:
            self._delivered += self._in_this_cell
        self._in_this_cell = []

    def finish(
        self, scores: Mapping[str, float], timings: Mapping[str, float] | None = None
    ) -> dict[str, Any]:
        """Write results.json and return what it holds."""
        results = {
            "format": folders.FORMAT,
            "lesson": self.lesson,
            "budget": self.budget,
            "seed": self.seed,
            "train_seconds": sum(training.seconds for training in self._trainings.values()),
            "env_steps": sum(training.step for training in self._trainings.values()),
            "scores": _finite_numbers(scores),
            "timings": _finite_numbers(timings or {}),
        }
        write_json(self.folder / "results.json", results)
        return results


def start(
    lesson: str, budget: str, seed: int, run_dir: str | Path | None = None, **parameters: Any
) -> Run:
    """Open a run's folder: a new one under runs/, or `run_dir`, which resumes if it holds a run.

    "latest" stands for the run of this lesson, budget and seed that trained most recently. On
    Colab, "drive" does the same in a folder on the student's Google Drive.
    """
    record = {"lesson": lesson, "budget": budget, "seed": seed, **parameters}
    folder = folders.choose(run_dir, record)
    run = Run(folder, lesson, budget, int(seed))
    write_json(folder / "run.json", {"format": folders.FORMAT, "parameters": record})
    if notebook.shell():
        notebook.follow_cells([*record, "run_dir"], run._end_cell)
        shown = paths.shown(folder)
        print("Resuming the run in" if folders.has_results(folder) else "A new run, in", shown)
        if not folders.is_on_drive(run_dir):
            print(f'To resume it after a restart, set run_dir = "latest" or "{shown}" above.')
        if budget == "smoke":
            print("This budget is too short to learn. The text describes the `lesson` budget.")
    return run


def _attempt(first: Path, number: int) -> Path:
    experiment = first.parent
    return (
        first if number == 1 else experiment.with_name(f"{experiment.name}.{number}") / first.name
    )


def _stored_attempts(first: Path) -> list[Path]:
    attempts = (_attempt(first, number) for number in itertools.count(1))
    return list(itertools.takewhile(lambda folder: (folder / "latest.npz").exists(), attempts))


def _finished(trainings: list[Outcome]) -> set[Path]:
    return {training.folder for training in trainings if training.finished}


def _finite_numbers(table: Mapping[str, float]) -> dict[str, float]:
    numbers = {name: float(value) for name, value in table.items()}
    for name, value in numbers.items():
        if not math.isfinite(value):
            raise CourseError(f"The result {name!r} is {value}; results must be finite numbers.")
    return numbers
