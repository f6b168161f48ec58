"""`course lab`."""

import os
import subprocess
import sys
from pathlib import Path

import typer

from course import paths
from course.errors import CourseError


def lab(context: typer.Context) -> None:
    """Open JupyterLab on the workbook, or else the lessons. Further options go to JupyterLab."""
    from course import lessons

    folder = lessons.folder()
    if lessons.lessons_in(workbook := paths.root_of(Path.cwd()) / "workbook"):
        folder = workbook
    if paths.INSTALLED and folder == paths.NOTEBOOKS:  # an upgrade would erase work saved there
        raise CourseError("There are no lessons in this folder. Run `course init DIR` first.")
    root = paths.root_of(folder)  # links to docs/ must open
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={root}",
        f"--LabApp.default_url=/lab/tree/{lessons.lessons_in(folder)[0].relative_to(root).as_posix()}",
        "--ServerApp.ip=127.0.0.1",
        # JupyterLab would otherwise ask the internet for news, updates and extensions.
        f"--LabApp.app_settings_dir={Path(__file__).parents[1] / 'lab_settings'}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *context.args,
    ]
    if os.name == "nt":  # exec does not replace the process there
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)
