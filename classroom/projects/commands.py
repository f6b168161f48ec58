"""What a call of `course train` asks for, checked as far as it can be without running anything."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

from classroom.projects.algorithms import ALGORITHMS
from classroom.projects.lesson_code import LessonCode
from classroom.settings import literal, split_settings
from course.errors import CourseError

MOST_COMBINATIONS = 100


@dataclass(frozen=True)
class Command:
    env: str
    algo: str
    steps: int
    code: LessonCode
    changes: dict[str, Any] = field(default_factory=dict)  # to the hyperparameters
    sweep: dict[str, list] = field(default_factory=dict)
    env_args: dict[str, str] = field(default_factory=dict)  # as they were typed
    eval_env: str | None = None
    frame_stack: int | None = None
    max_episode_steps: int | None = None
    where: dict[str, Any] = field(default_factory=dict)  # for `workers.start`

    def __post_init__(self) -> None:
        if both := sorted(self.changes.keys() & self.sweep.keys()):
            raise CourseError(f"{both[0]} has both --set and --sweep. Give one of them.")
        if (count := math.prod(map(len, self.sweep.values()))) > MOST_COMBINATIONS:
            raise CourseError(
                f"The sweep has {count:,} combinations, and the limit is {MOST_COMBINATIONS}."
            )
        defaults = self.code.config_defaults()
        for combination in self.combinations():
            ALGORITHMS[self.algo].checked_settings(defaults, self.changes | combination)

    def combinations(self) -> list[dict[str, Any]]:
        """Of the sweep's values. Without a sweep there is one, which is empty."""
        rows = itertools.product(*self.sweep.values())
        return [dict(zip(self.sweep, row, strict=True)) for row in rows]


def swept(texts: list[str] | None) -> dict[str, list]:
    """The values of each `--sweep NAME=A,B`."""
    sweep: dict[str, list] = {}
    for name, text in split_settings(texts or [], "--sweep"):
        values = literal(f"[{text}]")
        if not isinstance(values, list) or not values:
            raise CourseError(
                f"--sweep has {text!r} for {name}. Separate its values by commas, as in "
                "learning_rate=0.0003,0.003 or 'hidden=[64],[64,64]'."
            )
        for value in values:
            if value in sweep.setdefault(name, []):
                raise CourseError(f"--sweep has the value {value!r} twice for {name}.")
            sweep[name].append(value)
    return sweep
