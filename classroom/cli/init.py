"""`course init` and `course update`."""

from pathlib import Path
from typing import Annotated

import typer

from classroom.text import one_line
from course import paths


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder, new or old.")],
    solutions: Annotated[bool, typer.Option(help="Keep the folded solutions and answers.")] = True,
    workbook: Annotated[
        bool, typer.Option("--workbook", help="Add the edition in which you write the algorithms.")
    ] = False,
) -> None:
    """Lay out the lessons in a folder of your own. No file that is there is overwritten."""
    from classroom import starter

    layout = starter.lay_out(folder, solutions=solutions, workbook=workbook)
    for path in layout.kept:
        typer.echo(f"Kept your own {path}")
    for path in layout.outdated:
        typer.echo(f"The lesson has changed since {path} was made: run `course update` there.")
    if solutions and not layout.solutions:
        typer.echo("This folder is a class copy, so no solutions were added.")
    typer.echo(f"Wrote {len(layout.written)} files. Go to {folder} and run `course lab`.")


def update(
    place: Annotated[
        Path, typer.Argument(metavar="[PATH]", help="A folder with workbook/, or one workbook.")
    ] = Path(),
) -> None:
    """Renew the workbooks whose lessons have changed, and carry your answers over."""
    from classroom import starter

    failures = 0
    for path, earlier, left_behind, changed, problem in starter.update(
        paths.root_of(place.absolute())
    ):
        name = one_line(paths.shown(path))
        if earlier is None:
            typer.echo(f"error: {name} was not updated. {one_line(problem)}", err=True)
            failures += 1
            continue
        typer.echo(f"Updated {name}. Your earlier file is {one_line(paths.shown(earlier))}.")
        if left_behind:
            typer.echo(f"  Any edits to {left_behind} cell(s) that were rewritten are only there.")
        for function in changed:
            typer.echo(f"  Your code uses `{function}`, which has changed. Check those calls.")
    if failures:
        typer.echo(
            f"{failures} file(s) could not be updated, and are as they were. Look for a good copy "
            "in .ipynb_checkpoints/ or earlier/, or move the file away to get a blank workbook.",
            err=True,
        )
        raise typer.Exit(1)
    typer.echo("The workbook is up to date. Close and reopen any lesson that is open.")
