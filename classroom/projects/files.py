"""The student's files that a training reads: their names, their changes, and the run's copy."""

import importlib.util
import os
import sys
from pathlib import Path

from course import paths
from course.envs import sources
from course.errors import CourseError
from course.runs import code, reads
from course.runs.files import write_bytes

COPY = "environment"  # a folder inside the run's
COPY_MEGABYTES = 50
Digests = dict[str, str | None]

# In a clone these are not libraries, so `reads` reports them.
OUR_PACKAGES = [paths.PACKAGE.parent / name for name in ("candles", "classroom", "exercises")]


def home_of(env: str) -> Path | None:
    """The folder of "file.py:Name", or the one that holds the module of "module:Name-v0"."""
    if file := sources.file_of(env):
        return file.resolve().parent
    package = package_of(env)
    return package.parent if package and not code.is_library(str(package)) else None


def package_of(env: str) -> Path | None:
    """The top-level package or module in "module:Name-v0"."""
    if sources.file_of(env) or ":" not in env:
        return None
    name = env.partition(":")[0].partition(".")[0]
    sys.path.append(os.getcwd())  # as under `python -m`; the workers inherit it
    spec = importlib.util.find_spec(name) if name else None
    if spec is None:
        raise CourseError(f"There is no module {name!r}. For a file, write FILE.py:CLASS.")
    return Path([*(spec.submodule_search_locations or ()), str(spec.origin)][0])


def named(found: Digests, home: Path | None) -> Digests:
    """Files near `home` are named relative to it, so that a project can move."""
    names = {}
    for file, digest in found.items():
        path = Path(file)
        is_lesson = path.parent == paths.NOTEBOOKS and path.suffix == ".ipynb"
        if is_lesson or any(map(path.is_relative_to, OUR_PACKAGES)):
            continue
        if home and (path.is_relative_to(home.parent) or path.is_relative_to(Path.cwd())):
            path = Path(os.path.relpath(path, home))
        names[path.as_posix()] = digest
    return names


def changes(stored: Digests, now: Digests, home: Path | None) -> list[str]:
    """How the recorded files have changed. `now` has those that random play has just read."""
    unread = {name: digest for name, digest in stored.items() if name not in now}
    new = {name: digest for name, digest in now.items() if name not in stored}
    moved = _contents(unread) & _contents(new)
    unread, new = _without(unread, moved), _without(new, moved)

    present = now | {name: reads.digest(_located(name, home)) for name in unread}
    found = [
        f"{name} has changed" if present[name] else f"{name} is missing"
        for name, digest in stored.items()
        if present.get(name, digest) != digest
    ]
    # Other code would have changed to use a new module. So only `render` needs this one, unless
    # it has taken the place of another.
    replaces_module = any(name.endswith(".py") for name in unread)
    return found + [f"{name} is new" for name in new if replaces_module or not name.endswith(".py")]


def _contents(files: Digests) -> set[tuple[str, str | None]]:
    return {(Path(name).name, digest) for name, digest in files.items()}


def _without(files: Digests, contents: set[tuple[str, str | None]]) -> Digests:
    return {name: each for name, each in files.items() if (Path(name).name, each) not in contents}


def _located(name: str, home: Path | None) -> Path:
    return Path(os.path.normpath(Path(home or "", name)))


def copy(files: Digests, home: Path, out: Path) -> tuple[dict[str, str], list[str]]:
    """Copy the files near `home` into the run's folder, with their layout, for `course watch`.

    Gives the places of `home` and of the working folder there, and the files that did not fit.
    """
    near = {_located(name, home): each for name, each in files.items() if not os.path.isabs(name)}
    folders = {"home": home}
    if any(path.is_relative_to(Path.cwd()) and path.suffix != ".py" for path in near):
        folders["working_folder"] = Path.cwd()  # the environment may open data relative to it
    top = os.path.commonpath([*folders.values(), *near])

    room, left_out = COPY_MEGABYTES * 10**6, []
    unchanged = [path for path, digest in near.items() if reads.digest(path) == digest]
    for path in sorted(unchanged, key=os.path.getsize):
        room -= path.stat().st_size
        if room < 0:
            left_out.append(path.name)
        else:
            write_bytes(out / COPY / path.relative_to(top), path.read_bytes())
    places = {name: (COPY / path.relative_to(top)).as_posix() for name, path in folders.items()}
    return places, left_out
