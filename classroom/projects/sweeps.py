"""`course train --sweep`: rank the combinations by validation, and test the winner afresh."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from classroom.projects import training
from classroom.projects.commands import Command
from classroom.projects.records import Record, require_empty
from course import agents, stats
from course.errors import CourseError
from course.runs import checkpoints
from course.runs.files import differences, lock, write_json

TRIALS, WINNER = "trials", "winner"  # folders inside the sweep's
NEW_SEEDS = 1000  # is added to the trials' seeds. No command has more seeds than this


class Score(NamedTuple):
    rank: tuple[float, float]  # the lowest wins
    text: str


_DIVERGED = Score((np.inf, np.inf), "diverged")


def sweep(command: Command, seeds: range, out: Path) -> None:
    plan = {"--steps": command.steps, "--seed": seeds.start, "--sweep": sorted(command.sweep)}
    stored = _stored(out, plan)
    project, combinations = training.checked_project(command), command.combinations()
    trials = [
        Record(out / TRIALS / _folder_name(each), project, command.changes | each)
        for each in combinations
    ]
    with lock(out, training.IN_USE):
        write_json(out / agents.SWEEP, stored | plan)
        training.train_runs(project, trials, seeds, are_trials=True)

        scores = [_score(trial.out, seeds) for trial in trials]
        ranking = sorted(zip(scores, combinations, strict=True), key=lambda row: row[0].rank)
        rows = [
            {name: str(value) for name, value in combination.items()} | {"validation": score.text}
            for score, combination in ranking
        ]
        print(pd.DataFrame(rows, range(1, len(rows) + 1)).to_string())
        if set(scores) == {_DIVERGED}:
            raise CourseError(f"Every combination has diverged. See the folders in {out / TRIALS}.")

        _, best = ranking[0]
        winner = f"{WINNER}/{_folder_name(best)}"
        print(f"The winner, {_folder_name(best)}, is trained on new seeds and tested.")
        new_seeds = range(seeds.start + NEW_SEEDS, seeds.stop + NEW_SEEDS)
        record = Record(out / winner, project, command.changes | best)
        training.train_runs(project, [record], new_seeds)
        write_json(out / agents.SWEEP, stored | plan | {"winner": winner, "ranking": rows})


def _stored(out: Path, plan: dict[str, Any]) -> dict[str, Any]:
    """Trials of different lengths would not compare, and other seeds could be the winner's."""
    if not (out / agents.SWEEP).exists():
        require_empty(out)
        return {"format": agents.SWEEP_FORMAT}
    stored = agents.read_sweep(out)
    if (out / TRIALS).exists() and (cause := differences(stored, plan)):
        raise CourseError(
            f"{out} holds another sweep: {cause}. Change it back, or use another --out."
        )
    return stored


def _folder_name(combination: dict[str, Any]) -> str:
    """Such as `hidden=64_64,learning_rate=0.003`, whichever --sweep came first."""
    words = {name: re.findall(r"[\w.+-]+", str(value)) for name, value in combination.items()}
    return ",".join(f"{name}={'_'.join(words[name])}" for name in sorted(words))


def _score(folder: Path, seeds: range) -> Score:
    """The seeds' best validation returns decide. In a tie, the one that learned sooner wins."""
    policies = [folder / f"seed-{seed}" / agents.POLICY for seed in seeds]
    if not all(path.exists() for path in policies):
        return _DIVERGED
    found = [checkpoints.notes_of(path) for path in policies]
    best = stats.mean_interval([notes["validation_return"] for notes in found])
    throughout = np.mean([score for notes in found for _, score in notes["validation_curve"]])
    return Score((-best.estimate, -throughout), f"{best:.4g}")
