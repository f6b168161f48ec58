"""Check an environment by playing it at random. Lesson 07 and `course train` both begin so."""

import inspect
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import scipy

from course.envs import sources, spaces
from course.errors import CourseError
from course.runtime import HELD_OUT

MAX_EPISODE_STEPS = 10_000  # an episode's limit, where nobody has set one
_OLD_GYM = (
    "This is the old Gym interface: {}. In Gymnasium, the class inherits from `gymnasium.Env`, "
    "`reset(self, *, seed=None, options=None)` returns `obs, info`, and `step` returns "
    "`obs, reward, terminated, truncated, info`."
)


class Step(NamedTuple):
    obs: np.ndarray  # flattened
    reward: float
    ended: bool


def make_checked(source: sources.Source) -> gym.Env:
    """The environment, if its class, its spaces and its `reset` are those of Gymnasium."""
    try:
        env = sources.maker(source)()
    except gym.error.Error as error:
        raise CourseError(f"{error} For an environment of your own, write FILE.py:CLASS.") from None
    if any(base.__module__.startswith("gym.") for base in type(env).__mro__):
        raise CourseError(_OLD_GYM.format("the class inherits from `gym.Env`"))
    if not isinstance(env, gym.Env):
        raise CourseError(f"{type(env).__name__} must inherit from `gymnasium.Env`.")
    for name in ("observation_space", "action_space"):
        if not isinstance(getattr(env, name, None), gym.Space):
            raise CourseError(f"The environment's `{name}` must be one of `gymnasium.spaces`.")
    try:
        inspect.signature(env.unwrapped.reset).bind(seed=0, options=None)
    except TypeError:
        raise CourseError(_OLD_GYM.format("`reset` lacks `seed` or `options`")) from None
    spaces.Flat(env)  # refuses observations that have no fixed size
    return env


def declares_limit(env: gym.Env) -> bool:
    if isinstance(env, gym.wrappers.TimeLimit):
        return True
    return isinstance(env, gym.Wrapper) and declares_limit(env.env)


def make_limited(source: sources.Source) -> gym.Env:
    """The checked environment, with a time limit if it declares none."""
    env = make_checked(source)
    return env if declares_limit(env) else gym.wrappers.TimeLimit(env, MAX_EPISODE_STEPS)


def random_play(source: sources.Source, episodes: int) -> list[list[float]]:
    """The rewards [episode][step] of checked random play, on seeds that training never uses."""
    with make_limited(source) as env, make_checked(source) as other:
        sources.require_separate([env, other])
        env.action_space.seed(0)
        return [
            [step.reward for step in random_episode(env, HELD_OUT + episode)][1:]
            for episode in range(episodes)
        ]


def largest_value(rewards: list[list[float]], gamma: float) -> float:
    """The largest size of a discounted reward-to-go, in `rewards` [episode][step]."""
    values = [scipy.signal.lfilter([1], [1, -gamma], episode[::-1]) for episode in rewards]
    return float(np.abs(np.concatenate(values)).max())


def random_episode(env: gym.Env, seed: int) -> Iterator[Step]:
    """What `reset` gives, with a reward of 0, and then each step. A fault raises an error."""
    space, where = env.observation_space, "In random play, after `reset`,"
    obs, _ = checked_reset(env.reset(seed=seed), space, where)
    yield Step(spaces.flatten(space, obs), 0.0, False)
    for number in itertools.count(1):
        action = env.action_space.sample()
        is_discrete = isinstance(env.action_space, gym.spaces.Discrete)
        result = env.step(int(action) if is_discrete else action)
        where = f"In random play, at step {number},"
        obs, reward, terminated, truncated, _ = checked_step(result, space, where)
        yield Step(spaces.flatten(space, obs), reward, terminated or truncated)
        if terminated or truncated:
            return


def checked_reset(
    result: Any, space: gym.Space, where: str, box_bounds: bool = True
) -> tuple[Any, dict]:
    """What `reset` returned, if it is right. `where` begins a message about the observation."""
    match result:
        case tuple((obs, dict() as info)):
            return _checked_obs(obs, space, where, box_bounds), info
    raise CourseError(_OLD_GYM.format("`reset` does not return `obs, info`"))


def checked_step(
    result: Any, space: gym.Space, where: str, box_bounds: bool = True
) -> tuple[Any, float, bool, bool, dict]:
    """What `step` returned, if it is right, with a plain float and plain booleans."""
    if isinstance(result, tuple | list) and len(result) == 4:
        raise CourseError(_OLD_GYM.format("`step` does not return five values"))
    if not isinstance(result, tuple | list) or len(result) != 5:
        raise CourseError(
            f"{where} `step` returned {result!r:.80}, and not "
            "`obs, reward, terminated, truncated, info`."
        )
    obs, reward, terminated, truncated, info = result
    if np.ndim(terminated) or np.ndim(truncated) or not isinstance(info, dict):
        raise CourseError(
            f"{where} `terminated` and `truncated` must be booleans, and `info` a dict."
        )
    obs = _checked_obs(obs, space, where, box_bounds)
    return obs, _finite_reward(reward, where), bool(terminated), bool(truncated), info


def _checked_obs(obs: Any, space: gym.Space, where: str, box_bounds: bool) -> Any:
    if fault := spaces.fault(space, obs, "the observation", box_bounds):
        raise CourseError(f"{where} {fault}.")
    return obs


def _finite_reward(reward: Any, where: str) -> float:
    array = np.asarray(reward)
    if array.size != 1 or array.dtype.kind not in "biuf" or not np.isfinite(array):
        raise CourseError(f"{where} the reward is {reward!r:.80}. It must be one finite number.")
    return float(array.item())
