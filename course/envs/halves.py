"""A vector environment that steps half of its copies on a second core."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from course import runtime
from course.envs.vector import Batch, Step, autoreset_mode
from course.errors import CourseError
from course.workers import WorkerError
from course.workers._calls import BUILD, Packed
from course.workers._process import ProcessLink

__all__ = ["on_two_cores"]


def on_two_cores(make_envs: Callable[[int], VectorEnv], num_envs: int) -> VectorEnv:
    """`make_envs(num_envs)`, with the same episodes for a seed. It pays if a step is slow.

    `make_envs` must give a Gymnasium vector environment with same-step autoreset. Of its `info`,
    only `final_obs` is kept.
    """
    if num_envs < 2 or runtime.cpu_limit() < 2:
        return make_envs(num_envs)
    return Halves(make_envs, num_envs)


class Halves(Batch):
    """The first half is here, and the second in a process that starts with the first `reset`.

    It speaks to that process itself: a `Team`'s thread would have to wait for the half here.
    """

    def __init__(self, make_envs: Callable[[int], VectorEnv], num_envs: int) -> None:
        self._make_envs, self._half = make_envs, num_envs // 2
        envs = make_envs(self._half)
        if (mode := autoreset_mode(envs)) != AutoresetMode.SAME_STEP:
            raise CourseError(f"The environments need same-step autoreset, and have {mode}.")
        super().__init__(num_envs, envs.single_observation_space, envs.single_action_space)
        self._here = _Half(envs)
        self._there: ProcessLink | None = None

    def __fingerprint__(self) -> tuple[Callable[[int], VectorEnv], int]:
        return self._make_envs, self.num_envs

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if self._there is None:
            self._there = ProcessLink()
            weakref.finalize(self, self._there.kill)
            make_envs = self._make_envs
            make = Packed(lambda count: _Half(make_envs(count)), tensorflow=False)
            self._both(BUILD, (make, self.num_envs - self._half), lambda: None)
        later_seed = None if seed is None else seed + self._half  # copy i gets `seed + i`
        halves = self._both("reset", (later_seed, options), lambda: self._here.reset(seed, options))
        return np.concatenate(halves), {}

    def step(self, actions: Any) -> Step:
        first, second = np.split(np.asarray(actions), [self._half])
        halves = self._both("step", (second,), lambda: self._here.step(first))
        obs, reward, terminated, truncated, final = map(np.concatenate, zip(*halves, strict=True))
        ended = terminated | truncated
        info = {"final_obs": final, "_final_obs": ended} if ended.any() else {}
        return obs, reward, terminated, truncated, info

    def _both(self, method: str, args: tuple[Any, ...], here: Callable[[], Any]) -> tuple[Any, Any]:
        if self._there is None:
            raise CourseError("Call reset() first.")
        try:
            self._there.send(method, args)
            first, (succeeded, second) = here(), self._there.receive()
        except BaseException:  # such as an interrupt, after which a reply would come out of turn
            self.close_extras()
            raise
        if not succeeded:
            raise WorkerError(f"The second half of the environments raised {second[0]}", second[1])
        return first, second

    def close_extras(self, **options: Any) -> None:
        if self._there:
            self._there.kill()
        self._there = None


class _Half:
    def __init__(self, envs: VectorEnv) -> None:
        self._envs = envs

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> np.ndarray:
        return self._envs.reset(seed=seed, options=options)[0]

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        obs, reward, terminated, truncated, info = self._envs.step(actions)
        final = obs.copy()
        for row in np.flatnonzero(terminated | truncated):
            final[row] = info["final_obs"][row]
        return obs, reward, terminated, truncated, final
