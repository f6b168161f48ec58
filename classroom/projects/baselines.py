"""A hand-written policy, played on a run's test episodes."""

import inspect
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from classroom.projects import reports, tracebacks
from classroom.projects.environments import Chance
from classroom.projects.tasks import TEST_SEEDS
from course import agents
from course.envs import masks, sources, spaces
from course.errors import CourseError


def mean_return(name: str, folder: Path, source: str | None) -> float:
    """`name` is FILE.py:FUNCTION. It gets the environment's own observations, not a stack."""
    if not (file := sources.file_of(name)):
        raise CourseError(f"--baseline is {name!r}; write FILE.py:FUNCTION.")
    here, returns = Path.cwd(), []
    # The environment is loaded first, so that it imports the run's copy of any shared module.
    with reports.test_environment(folder, source, agents.View(), True) as recipe, Chance(0):
        recipe.make(0).close()
        policy = _policy(name, file, here)
        for seed in TEST_SEEDS:
            with recipe.make(seed) as env:
                returns.append(_play(policy, env, seed, name))
    return float(np.mean(returns))


def _policy(name: str, file: Path, here: Path) -> Callable[[Any, dict, str], Any]:
    """Its code runs in the student's working folder, which need not be the environment's."""

    def call(what: str, function: Callable, *arguments: Any) -> Any:
        try:
            with chdir(here):
                return function(*arguments)
        except (Exception, SystemExit) as error:
            raise CourseError(str(tracebacks.explanation(error, what))) from None

    loading = f"Loading {name} raised an error"
    function = call(loading, sources.defined_in, file, name.rpartition(":")[2])
    takes_info = "info" in inspect.signature(function).parameters

    def policy(obs: Any, info: dict, where: str) -> Any:
        arguments = (obs, info) if takes_info else (obs,)
        return call(f"{where} {name} raised an error", function, *arguments)

    return policy


def _play(policy: Callable, env: gym.Env, seed: int, name: str) -> float:
    (obs, info), space = env.reset(seed=seed), env.action_space
    step, total, ended = 0, 0.0, False
    while not ended:
        step += 1
        where = f"At step {step:,} of the episode with seed {seed},"
        action = policy(obs, info, where)
        if fault := spaces.fault(space, action, f"the action of {name}"):
            raise CourseError(f"{where} {fault}.")
        if masks.KEY in info and not masks.allows(space, info[masks.KEY], action):
            raise CourseError(
                f"{where} {name} chose {action!r:.80}, which the action mask forbids. A function "
                'of `(obs, info)` finds the mask in `info["action_mask"]`.'
            )
        is_discrete = isinstance(space, gym.spaces.Discrete)
        action = int(action) if is_discrete else np.asarray(action, space.dtype)
        obs, reward, terminated, truncated, info = env.step(action)
        total, ended = total + float(reward), terminated or truncated
    return total
