"""`course train`: check the environment, train the seeds side by side, and keep their files."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from classroom.projects.algorithms import require_fit
from classroom.projects.commands import Command
from classroom.projects.records import Project, Record
from classroom.projects.trainer import CHECKPOINT, DIVERGED, Job, Trainer
from course import agents, runtime, workers
from course.envs.inspection import MAX_EPISODE_STEPS
from course.errors import CourseError
from course.progress import BAR_FORMAT
from course.runs import checkpoints, history
from course.runs.files import lock, write_bytes

_BAR = {"bar_format": BAR_FORMAT + "{postfix}", "leave": False, "mininterval": 1}
IN_USE = "Stop that one, or use another --out."


def train(command: Command, seeds: range, out: Path) -> None:
    """Train each seed until it has taken the command's steps."""
    project = checked_project(command)
    if not train_runs(project, [Record(out, project, command.changes)], seeds):
        print(
            f"Every seed has taken {command.steps:,} steps already. "
            "Give more --steps to train further."
        )


def checked_project(command: Command) -> Project:
    project = Project(command)
    require_fit(command.algo, project.task.actions)
    for remark in project.task.remarks():
        print(remark)
    return project


def train_runs(
    project: Project, records: list[Record], seeds: range, are_trials: bool = False
) -> int:
    """Train every seed of every run that needs it, and give the number of those."""
    command, task = project.command, project.task
    waiting = [
        (record, seed)
        for record in records
        for seed in seeds
        if not _is_done(record.out / f"seed-{seed}", command.steps, are_trials)
    ]

    def make_trainer(index: int) -> Trainer:
        return Trainer(task, command.algo, command.code, command.steps)

    with _plain_errors(), ExitStack() as stack:
        if waiting:
            team = stack.enter_context(workers.start(make_trainer, **_where(command, len(waiting))))
            team.submit(0, "describe", [record.settings for record in records])
            settings, fallbacks = team.next()[1]
            for record, config in zip(records, settings, strict=True):
                record.values["config"] = config
            if fallbacks:
                print(f"Not attempted, so the worked version runs: {', '.join(fallbacks)}.")
        for record in records:
            stack.enter_context(lock(record.out, IN_USE))
            record.write()
        if waiting:
            _supervise(team, list(waiting), command, are_trials)
    return len(waiting)


def _where(command: Command, jobs: int) -> dict[str, Any]:
    room = jobs if command.where.get("ray_address") else runtime.cpu_limit()
    count = command.where.get("count") or max(1, min(room, workers.capacity()))
    return command.where | {"count": min(jobs, count)}


def _supervise(
    team: workers.Team, waiting: list[tuple[Record, int]], command: Command, are_trials: bool
) -> None:
    running: dict[int, tuple[Record, Path, tqdm]] = {}
    bars = ExitStack()  # clears them before an error is printed
    steps, warn_of_cuts = command.steps, command.max_episode_steps is None

    def start_next(index: int) -> None:
        record, seed = waiting.pop(0)
        name = f"Seed {seed} of {record.out.name}" if command.sweep else f"Seed {seed}"
        folder, stored, done = record.out / f"seed-{seed}", {}, 0
        if (folder / CHECKPOINT).exists():
            # It is read here first, so that a report of damage names the student's own file.
            done = checkpoints.load(folder / CHECKPOINT)[1]["step"]
            needed = [folder / CHECKPOINT, folder / history.FILE_NAME]
            stored = {path.name: path.read_bytes() for path in needed if path.exists()}
            tqdm.write(f"{name} goes on from step {done:,}.")
        shown: dict[str, Any] = {"desc": name, "position": index, **_BAR}
        bar = bars.enter_context(tqdm(total=steps, initial=min(done, steps), **shown))
        running[index] = record, folder, bar
        team.submit(index, "start", Job(seed, record.settings, record.scaling, are_trials, stored))

    with bars:
        for index in range(len(team)):
            start_next(index)
        while team.busy:
            index, report = team.next()
            record, folder, bar = running[index]
            for delivery in report.deliveries:
                record.add_files(delivery.read)
                for name, content in delivery.files.items():
                    write_bytes(folder / name, content)
            if report.episode_return is not None:
                bar.set_postfix_str(f"training return {report.episode_return:.4g}", refresh=False)
            bar.update(max(0, min(report.step, steps) - bar.n))
            if report.has_cut and warn_of_cuts:
                warn_of_cuts = False  # once is enough
                tqdm.write(
                    f"An episode was truncated after {MAX_EPISODE_STEPS:,} steps, since the "
                    "environment has no time limit. --max-episode-steps sets another."
                )
            if not report.finished:
                team.submit(index, "poll")
                continue
            bar.close()
            if waiting:
                start_next(index)


def _is_done(folder: Path, steps: int, is_trial: bool) -> bool:
    if not (folder / agents.POLICY).exists():
        return is_trial and (folder / DIVERGED).exists()
    notes = checkpoints.notes_of(folder / agents.POLICY)
    return notes["step"] >= steps and (is_trial or "test_returns" in notes)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """The course's own errors lose their traceback. One in a workbook's code keeps it."""
    try:
        yield
    except workers.WorkerError as error:
        raise CourseError(error.advice or str(error)) from None
