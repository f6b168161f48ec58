"""`course train`, and the two commands that show its results."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from classroom.settings import literal, split_settings
from course.errors import CourseError

Folder = Annotated[Path, typer.Argument(help="A folder that `course train` wrote.")]
OwnEnv = Annotated[str | None, typer.Option(help="In place of the folder's own copy.")]


class Algo(StrEnum):
    ppo = "ppo"
    dqn = "dqn"
    sac = "sac"


def train(
    env: Annotated[str, typer.Argument(help="A Gymnasium name, or FILE.py:CLASS.")],
    out: Annotated[
        Path, typer.Option(help="The run's folder. One that holds this run resumes it.")
    ],
    algo: Annotated[Algo, typer.Option(case_sensitive=False)] = Algo.ppo,
    steps: Annotated[int, typer.Option(min=1, help="For each seed, in all.")] = 100_000,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=2**29, help="The first.")] = 0,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Set a hyperparameter; may be repeated."),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B", help="Try each value, and test the best; may be repeated."
        ),
    ] = None,
    env_args: Annotated[
        list[str] | None,
        typer.Option(
            "--env-arg", metavar="NAME=VALUE", help="For the environment; may be repeated."
        ),
    ] = None,
    eval_env: Annotated[str | None, typer.Option(help="For the validation and the test.")] = None,
    frame_stack: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Show the agent this many observations.")
    ] = None,
    code: Annotated[Path | None, typer.Option(help="Train with this workbook's answers.")] = None,
    max_episode_steps: Annotated[int | None, typer.Option(min=1, help="A time limit.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Seeds at once; one a core.")] = None,
    backend: Annotated[str, typer.Option(help="processes or ray.")] = "processes",
    ray_address: Annotated[str | None, typer.Option(help="A Ray cluster to join.")] = None,
) -> None:
    """Train a lesson's agent on any Gymnasium environment, and test it."""
    from classroom.projects import algorithms, commands, lesson_code

    if backend not in ("processes", "ray"):
        raise CourseError(f"--backend is {backend!r}; it must be processes or ray.")
    command = commands.Command(
        env,
        algo.value,
        steps,
        lesson_code.LessonCode(algorithms.ALGORITHMS[algo].notebook, code),
        changes={name: literal(text) for name, text in split_settings(settings or [])},
        sweep=commands.swept(sweep),
        env_args=dict(split_settings(env_args or [], "--env-arg")),
        eval_env=eval_env,
        frame_stack=frame_stack,
        max_episode_steps=max_episode_steps,
        where={"count": workers, "backend": backend, "ray_address": ray_address},
    )
    # These are slow to import, so a mistyped option is refused first.
    from classroom.projects import reports, sweeps, training

    try:
        (sweeps.sweep if sweep else training.train)(command, range(seed, seed + seeds), out)
    except KeyboardInterrupt:
        typer.echo("Stopped. To resume, run the same command.", err=True)
        raise typer.Exit(130) from None
    typer.echo(reports.summarise(out))


def watch(
    folder: Folder,
    out: Annotated[Path | None, typer.Option(help="By default, clip.gif in the folder.")] = None,
    seed: Annotated[int | None, typer.Option(help="By default, the best by validation.")] = None,
    env: OwnEnv = None,
) -> None:
    """Write a clip of a trained agent. This runs the environment's code."""
    from classroom.projects import reports

    out = _with_suffix(out or folder / "clip.gif", "--out", ".gif")
    typer.echo(
        f"An episode with a return of {reports.watch(folder, out, seed, env):.4g} is in {out}"
    )


def compare(
    folders: Annotated[list[Path], typer.Argument(help="Folders that `course train` wrote.")],
    out: Annotated[Path, typer.Option(help="A .png, .svg or .pdf file.")] = Path("compare.png"),
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE.py:FUNCTION", help="A hand-written policy; may be repeated."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the table to this file too.")] = None,
    env: OwnEnv = None,
) -> None:
    """Compare runs' learning curves, returns and hyperparameters, with confidence intervals."""
    from classroom.projects import comparison

    out = _with_suffix(out, "--out", ".png", ".svg", ".pdf")
    csv = csv and _with_suffix(csv, "--csv", ".csv")
    typer.echo(comparison.compare(folders, out, baseline or [], csv, env))
    typer.echo(f"The plot is in {out}" + (f", and the table in {csv}" if csv else ""))


def _with_suffix(out: Path, option: str, *suffixes: str) -> Path:
    if out.suffix.lower() not in suffixes:
        raise CourseError(f"{option} is {out}; its name must end in {' or '.join(suffixes)}.")
    return out
