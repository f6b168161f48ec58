"""Gymnasium environments as TF-Agents ones, since TF-Agents itself knows only the old Gym.

Call `course.runtime.start()` before importing this.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from tf_agents.environments import PyEnvironment
from tf_agents.specs import BoundedArraySpec
from tf_agents.trajectories import StepType, TimeStep

from course.envs import sources, spaces
from course.envs.vector import autoreset_mode
from course.errors import CourseError, require_count

__all__ = ["BatchedEnvironment", "load"]


def load(
    name: sources.Source,
    num_envs: int = 1,
    seed: int | None = None,
    processes: bool = False,
    **options: Any,
) -> "BatchedEnvironment":
    """Copies of an environment, given as to `ppo.make_envs`; with `processes`, each in its own."""
    require_count("num_envs", num_envs)
    copies = [partial(spaces.with_arrays, sources.maker(name, **options))] * num_envs
    envs: VectorEnv
    if processes:  # a fork can deadlock once TensorFlow has started
        envs = AsyncVectorEnv(copies, context="spawn", autoreset_mode=AutoresetMode.NEXT_STEP)
    else:
        envs = SyncVectorEnv(copies, autoreset_mode=AutoresetMode.NEXT_STEP)
        sources.require_separate(envs.envs)
    try:
        return BatchedEnvironment(envs, seed)
    except CourseError:
        envs.close()
        raise


class BatchedEnvironment(PyEnvironment):
    """A Gymnasium vector environment with next-step autoreset, as a batched `PyEnvironment`.

    A termination is LAST with discount 0, and a truncation LAST with discount 1. The step after
    either ignores its action and answers FIRST. `seed` is used by the first reset alone.
    """

    def __init__(self, envs: VectorEnv, seed: int | None = None) -> None:
        if not isinstance(envs, VectorEnv):
            raise CourseError(
                f"{envs} is not a vector environment. Use `adapters.load`, or "
                "gymnasium.vector.SyncVectorEnv([lambda: env])."
            )
        if (mode := autoreset_mode(envs)) != AutoresetMode.NEXT_STEP:
            raise CourseError(
                "TF-Agents spends a step on each reset, so it needs next-step autoreset, and "
                f"this environment's mode is {mode}."
            )
        super().__init__(handle_auto_reset=False)
        self.envs, self._seed = envs, None if seed is None else int(seed)
        self._observation_spec = _spec(envs.single_observation_space, "observation")
        self._action_spec = _spec(envs.single_action_space, "action")
        self._info: dict[str, Any] = {}

    @property
    def batched(self) -> bool:
        return True

    @property
    def batch_size(self) -> int:
        return self.envs.num_envs

    def observation_spec(self) -> Any:
        return self._observation_spec

    def action_spec(self) -> Any:
        return self._action_spec

    def get_info(self) -> dict[str, Any]:
        return self._info

    def render(self, mode: str = "rgb_array") -> Any:
        return self.envs.render()

    def close(self) -> None:
        self.envs.close()

    def _reset(self) -> TimeStep:
        obs, self._info = self.envs.reset(seed=self._seed)
        self._seed, zeros = None, np.zeros(self.batch_size)
        return self._time_step(zeros + StepType.FIRST, zeros, zeros + 1, obs)

    def _step(self, action: Any) -> TimeStep:
        action = _map_parts(self._checked, self._action_spec, action)
        restarting = self.current_time_step().is_last()
        obs, reward, terminated, truncated, self._info = self.envs.step(action)
        kind = np.select(
            [restarting, terminated | truncated], [StepType.FIRST, StepType.LAST], StepType.MID
        )
        return self._time_step(kind, reward, ~terminated, obs)

    def _checked(self, spec: BoundedArraySpec, action: Any) -> np.ndarray:
        """Some emulators hang on an action that they don't have."""
        action, shape = np.asarray(action), (self.batch_size, *spec.shape)
        if action.shape != shape:
            raise CourseError(f"The actions must have the shape {shape}, not {action.shape}.")
        if np.isnan(action).any():
            raise CourseError("An action is NaN: the policy has probably diverged.")
        bounded = action.clip(spec.minimum, spec.maximum).astype(spec.dtype)
        if spec.dtype.kind != "f" and (bounded != action).any():
            raise CourseError(
                f"Actions are whole numbers from {spec.minimum} to {spec.maximum}, and these are "
                f"{action.tolist()}. A sampler returns one past the last when its logits are NaN."
            )
        return bounded

    def _time_step(self, kind: Any, reward: Any, discount: Any, obs: Any) -> TimeStep:
        obs = _map_parts(lambda spec, part: np.array(part, spec.dtype), self._observation_spec, obs)
        return TimeStep(kind.astype(np.int32), *np.array([reward, discount], np.float32), obs)


def _map_parts(function: Callable[..., np.ndarray], spec: Any, value: Any) -> Any:
    """Unlike tf.nest, this lets the spec alone say what is nested: a list may be an array."""
    if isinstance(spec, dict):
        return {key: _map_parts(function, part, value[key]) for key, part in spec.items()}
    if isinstance(spec, tuple):
        return tuple(_map_parts(function, *pair) for pair in zip(spec, value, strict=True))
    return function(spec, value)


def _spec(space: gym.Space, name: str) -> Any:
    match space:
        case gym.spaces.Box():
            # TF-Agents' networks compute in float32.
            dtype = np.float32 if space.low.dtype.kind == "f" else space.dtype
            return BoundedArraySpec(space.shape, dtype, space.low, space.high, name)
        case gym.spaces.Discrete():
            return BoundedArraySpec((), np.int64, space.start, space.start + space.n - 1, name)
        case gym.spaces.MultiDiscrete():
            last = space.start + space.nvec - 1
            return BoundedArraySpec(space.shape, np.int64, space.start, last, name)
        case gym.spaces.MultiBinary():
            return BoundedArraySpec(space.shape, np.int8, 0, 1, name)
        case gym.spaces.Dict():
            return {key: _spec(part, f"{name}/{key}") for key, part in space.items()}
        case gym.spaces.Tuple():
            return tuple(_spec(part, f"{name}/{i}") for i, part in enumerate(space))
    raise CourseError(f"TF-Agents has no spec for the {name} space {space}.")
