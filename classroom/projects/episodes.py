"""The environment as a lesson's code gets it: flat, and in training seeded and resumable."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from classroom.projects.environments import WAS_CUT
from classroom.projects.tasks import Scaling
from course.envs import masks, spaces
from course.errors import finite_metrics
from course.runtime import TRAINING_SEEDS


class Inputs(gym.Wrapper):
    """Flat actions, and flat observations that end in the action mask, if there is one."""

    def __init__(self, env: gym.Env, scaling: Scaling, size: int) -> None:
        super().__init__(spaces.Flat(env, *scaling))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (size,))
        self.has_cut = False  # an episode, at the task's limit

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self.episode_return = 0.0
        return self._with_mask(*self.env.reset(seed=seed)), {}

    def step(self, action: Any) -> Any:
        finite_metrics({"An action": np.sum(action)})  # or the environment would get the blame
        obs, reward, terminated, truncated, info = self.env.step(action)
        self.episode_return += float(reward)
        self.has_cut |= info[WAS_CUT]
        return self._with_mask(obs, info), reward, terminated, truncated, {}

    def _with_mask(self, obs: np.ndarray, info: dict) -> np.ndarray:
        self.mask = info.get(masks.KEY)
        return obs if self.mask is None else np.concatenate([obs, self.mask], dtype=np.float32)


class Episodes(gym.Wrapper):
    """Draws each episode's seed from `rng`, scales the rewards, and gives `record` each return.

    A checkpoint stores `episode`. Set `to_replay` to that, and the first `reset` plays it again,
    so that a resumed training goes on exactly as it would have.
    """

    env: Inputs

    def __init__(
        self, env: Inputs, rng: np.random.Generator, reward_scale: float, record: Callable
    ) -> None:
        super().__init__(env)
        self._rng, self._reward_scale, self._record = rng, reward_scale, record
        self.episode: dict[str, Any] = {}
        self.to_replay: dict[str, Any] = {}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        earlier, self.to_replay = self.to_replay, {}
        seed = earlier["seed"] if earlier else int(self._rng.integers(TRAINING_SEEDS))
        self.episode = {"seed": seed, "actions": []}
        obs, _ = self.env.reset(seed=seed)
        for action in earlier.get("actions", ()):
            # An environment that remembers earlier episodes may now take another course.
            mask = self.env.mask
            if mask is not None and not masks.allows(self.action_space, mask, action):
                break
            obs, _, terminated, truncated, _ = self._play(action)
            if terminated or truncated:
                return self.reset()
        return obs, {}

    def step(self, action: Any) -> Any:
        obs, reward, terminated, truncated, info = self._play(action)
        if terminated or truncated:
            self._record(self.env.episode_return)
        return obs, reward * self._reward_scale, terminated, truncated, info

    def _play(self, action: Any) -> Any:
        self.episode["actions"].append(np.asarray(action).tolist())
        return self.env.step(action)
