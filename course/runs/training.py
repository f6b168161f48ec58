"""One training inside a run: its step count, clock, metrics and checkpoints."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import pandas as pd

from course import paths
from course.errors import CourseError, finite_metrics
from course.progress import Progress
from course.runs import checkpoints, history, notebook
from course.runs.files import differences
from course.runs.tensorboard_log import EventLog

__all__ = ["Training"]

CHECKPOINT_SECONDS = 20.0


@dataclass
class Outcome:
    """How a training's `with` block ended. A run keeps only this, to free the state."""

    folder: Path
    step: int = 0
    seconds: float = 0.0
    finished: bool = False
    interrupted: bool = False


class Training:
    """Logs and checkpoints a training loop. Make it with `Run.training`, and use it so:

    with run.training("dqn", seed, steps=10_000, state={"net": net.variables}) as training:
        while training.running:
            ...
            training.advance(steps_just_taken, loss=loss)

    Entering restores the latest checkpoint, so a finished training's loop does not run at all.
    """

    def __init__(
        self,
        folder: Path,
        steps: int,
        state: Mapping[str, Any] | None,
        config: Mapping[str, Any] | None,
        curve: str | None,
        baselines: Mapping[str, float] | None,
        capped: bool = False,
    ) -> None:
        self.folder, self.steps, self.step = folder, int(steps), 0
        self.outcome, self._cap = Outcome(folder), int(steps) if capped else None
        self._state = dict(state or {})
        # What a checkpoint must share with a training that resumes it.
        self.origin: dict[str, Any] = {"settings": {"steps": self.steps, **(config or {})}}
        # `Run` sets these three.
        self.fingerprint: Callable[[], dict[str, Any]] = dict
        self.surroundings: AbstractContextManager = nullcontext()
        self.resume_from = "latest"
        self._curve, self._baselines = curve, dict(baselines or {})
        self._rows: history.Rows = []
        self._rows_saved = 0
        self._history_offset: int | None = None
        self._stopped = False
        self._banked_seconds = self._saved_at = 0.0
        self._events = EventLog(folder)
        self._ticking_since: float | None = None
        self._finished_at: int | None = None

    @property
    def running(self) -> bool:
        """Whether there are steps left to take."""
        return self.step < self.steps and not self._stopped

    @property
    def met_cap(self) -> bool:
        """Whether a `capped` training has used all its steps without a call of `stop`."""
        return self._cap is not None and self.step >= self.steps and not self._stopped

    @property
    def seconds(self) -> float:
        """Time spent training, over all resumptions, without `paused` blocks."""
        since = self._ticking_since
        return self._banked_seconds + (0.0 if since is None else time.perf_counter() - since)

    @property
    def history(self) -> pd.DataFrame:
        """A row for each step that logged something: `step`, `seconds` and the metrics."""
        return pd.DataFrame(self._rows or {"step": [], "seconds": []})

    def __fingerprint__(self) -> pd.DataFrame:
        """Its clock and its folder are no input to a later training."""
        return self.history.drop(columns="seconds")

    def advance(self, steps: int, **metrics: Any) -> None:
        """Count environment steps, log metrics, and now and then redraw and checkpoint."""
        self.step += int(steps)
        self.log(**metrics)
        self._progress.update(self.step, self.steps, self.seconds)
        if time.perf_counter() - self._saved_at > CHECKPOINT_SECONDS:
            self.save()

    def log(self, **metrics: Any) -> None:
        """Record metrics at the current step, leaving out any that is None."""
        given = {name: value for name, value in metrics.items() if value is not None}
        numbers = finite_metrics(given, when=f" at step {self.step:,}")
        if not numbers:
            return
        if not self._rows or self._rows[-1]["step"] != self.step:
            self._rows.append({"step": self.step, "seconds": self.seconds})
        self._rows[-1].update(numbers)
        self._events.write(self.step, numbers)

    def stop(self) -> None:
        """End before the last step; the training counts as finished."""
        self._stopped = True

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock, as for an evaluation."""
        was_ticking = self._ticking_since is not None
        self._banked_seconds, self._ticking_since = self.seconds, None
        try:
            yield
        finally:
            self._ticking_since = time.perf_counter() if was_ticking else None

    def save(self, name: str = "latest") -> None:
        """Write the state to `<name>.npz`, and add the new rows to the history file."""
        first = max(0, self._rows_saved - 1)  # the last saved row may have gained a metric
        offset = history.append(self.folder, self._history_offset, first, self._rows[first:])
        self._history_offset, self._rows_saved = offset, len(self._rows)
        notes = {"step": self.step, "seconds": self.seconds, "stopped": self._stopped}
        notes |= {**self.origin, **self.fingerprint(), checkpoints.HISTORY_OFFSET: offset}
        checkpoints.save(self.folder / f"{name}.npz", self._state, notes)
        if name == "latest":
            self._saved_at = time.perf_counter()

    def restore(self, name: str = "latest", *, rewind: bool = False) -> None:
        """Load the state from `<name>.npz`; with `rewind`, its step, clock and history too."""
        path = self.folder / f"{name}.npz"
        require_same_config(self.folder, checkpoints.notes_of(path), self.origin)
        notes = checkpoints.restore(path, self._state)
        if rewind:
            self.step, self._stopped = notes["step"], notes["stopped"]
            if self._cap and not self._stopped:
                self.steps = (self.step // self._cap + 1) * self._cap
            self._rows[:] = notes["history"]
            self._history_offset = notes.get(checkpoints.HISTORY_OFFSET) if self._rows else None
            self._rows_saved = 0 if self._history_offset is None else len(self._rows)
            self._banked_seconds, self._finished_at = notes["seconds"], None
            self._ticking_since = time.perf_counter() if self.running else None

    def __enter__(self) -> Self:
        if (self.folder / "latest.npz").exists():
            self.restore(rewind=True)
        self._finished_at = None if self.running else self.step
        if self.resume_from != "latest" and (self.folder / f"{self.resume_from}.npz").exists():
            self.restore(self.resume_from, rewind=True)
        self._surrounded = ExitStack()
        self._surrounded.enter_context(self.surroundings)
        self._progress = Progress.of_cell(
            shell.execution_count if (shell := notebook.shell()) else None
        )
        self._progress.begin(self.folder, self._rows, self._curve, self._baselines)
        self._saved_at = time.perf_counter()
        self._ticking_since = self._saved_at if self.running else None
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._banked_seconds, self._ticking_since = self.seconds, None
        self._events.flush()
        self._surrounded.close()
        if kind is None:
            self._stopped = self.running or self._stopped  # the loop was left with `break`
        # After any other error the state may be what broke, so the last checkpoint stands.
        if kind in (None, KeyboardInterrupt) and self.step != self._finished_at:
            self.save()
        self._progress.end(self.step, self.step if self._stopped else self.steps, self.seconds)
        self.outcome.step, self.outcome.seconds = self.step, self.seconds
        self.outcome.finished = not (self.running or self.met_cap)
        if kind is None and self.met_cap:
            print(
                f"{self.folder.parent.name} met its cap of {self.steps:,} steps before its "
                "validation score was high enough to stop, so it may miss the target. If its curve "
                f"is still rising, run this cell again: it goes on for up to {self._cap:,} more "
                'steps. After a restart, first set run_dir = "latest". If the curve is flat, look '
                "for a bug."
            )
        if isinstance(error, KeyboardInterrupt):
            self.outcome.interrupted = True
            lines = [
                f"Interrupted. Step {self.step:,} of {self.steps:,} is saved in "
                f"{paths.shown(self.folder)}.",
                'To go on, run this cell again; after a restart, first set run_dir = "latest".',
            ]
            vars(error)["_render_traceback_"] = lambda: lines  # IPython shows this instead


def require_same_config(folder: Path, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    if changed := differences(stored.get("settings", {}), wanted["settings"]):
        raise CourseError(
            f"{folder} holds a training with other hyperparameters: {changed}. "
            "Set them back to resume it, or use another run_dir."
        )
