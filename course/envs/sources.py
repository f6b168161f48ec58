"""An environment from its registered name, from "file.py:Name", or from a class or function."""

import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from course.errors import CourseError, did_you_mean

Source = str | Callable[..., gym.Env]


def file_of(source: str) -> Path | None:
    """The file in "file.py:Name", or None for a registered name."""
    path = source if source.endswith(".py") else source.rpartition(":")[0]
    return Path(path).expanduser() if path.endswith(".py") else None


def maker(source: Source, /, **options: Any) -> Callable[[], gym.Env]:
    """A function that makes the environment, and that can be sent to a worker."""
    if isinstance(source, str):
        path = file_of(source)
        source = _in_file(path, source.rpartition(":")[2]) if path else partial(_named, source)
    if not callable(source):
        raise CourseError(f"Give an environment's name, class or function, and not {source!r}.")
    return partial(source, **options)


def require_separate(envs: Sequence[gym.Env]) -> None:
    """Copies play side by side, so each needs a state of its own."""
    if len({id(env.unwrapped) for env in envs}) < len(envs):
        raise CourseError(
            "The function returns the same environment at each call, or a new wrapper round it. "
            "Several copies play at once, and would disturb each other's episodes. Make a new "
            "environment inside the function."
        )


def _named(name: str, /, **options: Any) -> gym.Env:
    if name in gym.registry and "mujoco" in str(gym.spec(name).entry_point):
        from course.envs import robots

        robots.quiet()
    return gym.make(f"ale_py:{name}" if name.startswith("ALE/") else name, **options)


def _in_file(path: Path, name: str) -> Callable[..., gym.Env]:
    defined_in(path, name)
    file = path.resolve(), path.resolve().read_bytes()
    return lambda **options: getattr(_module(*file), name)(**options)


def defined_in(path: Path, name: str) -> Callable:
    """The class or function `name` of a Python file."""
    if not path.is_file():
        raise CourseError(f"There is no file {path}.")
    module = _module(path.resolve(), path.resolve().read_bytes())
    own = [k for k, v in vars(module).items() if getattr(v, "__module__", None) == module.__name__]
    if not callable(getattr(module, name, None)):
        raise CourseError(
            f"Write {path}:NAME, with a class or function of that file. It defines: "
            f"{', '.join(own) or 'none'}.{did_you_mean(name, own)}"
        )
    return getattr(module, name)


@cache
def _module(path: Path, source: bytes) -> ModuleType:
    """Each process runs the file once, since it may register environments."""
    module = ModuleType(f"environment_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.parent))  # it may import the files beside it
    exec(compile(source, path, "exec"), vars(module))
    return module
