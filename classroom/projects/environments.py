"""A student's environment as `course train` runs it: fully seeded, and checked at each step."""

import copy
import random
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from classroom.projects import tracebacks
from classroom.settings import literal
from course import agents
from course.envs import inspection, masks, sources
from course.errors import CourseError

WAS_CUT = "course.was_cut"  # in `info`: whether our own limit has truncated the episode


class Chance:
    """Within its block, `np.random` and `random` go on from where its last block left them."""

    def __init__(self, seed: int) -> None:
        self._numpy: np.random.BitGenerator = np.random.MT19937(0)
        self._python = random.getstate()
        self.seed(seed)

    def seed(self, seed: int) -> None:
        with self:
            np.random.seed(seed)  # noqa: NPY002
            random.seed(seed)

    def _swap(self, *_: object) -> None:
        others = np.random.get_bit_generator(), random.getstate()
        np.random.set_bit_generator(self._numpy)
        random.setstate(self._python)
        self._numpy, self._python = others

    __enter__ = __exit__ = _swap


def maker(name: str, arguments: dict[str, str]) -> Callable[[], gym.Env]:
    """`arguments` are as they were typed. This runs the environment's file."""
    with Chance(0), tracebacks.explained(f"Loading {name} raised an error"):
        return sources.maker(name, **{key: literal(text) for key, text in arguments.items()})


@dataclass(frozen=True)
class Recipe:
    """How to make a copy of an environment. It can be sent to a worker."""

    source: Callable[[], gym.Env]
    limit: int | None = None  # the steps at which we truncate its episodes
    view: agents.View = agents.View()  # noqa: RUF009
    reads_masks: bool = True

    def make(self, seed: int, box_bounds: bool = False) -> gym.Env:
        return self.view.wrap(Checked(self, seed, box_bounds))


class Checked(gym.Wrapper):
    """`seed` is for what the constructor draws. Each `reset` needs a seed too.

    Wherever the environment keeps its action mask, this gives it in `info`.
    """

    def __init__(self, recipe: Recipe, seed: int, box_bounds: bool = False) -> None:
        self._chance = Chance(seed)
        with self._chance, tracebacks.explained("Making the environment raised an error"):
            super().__init__(inspection.make_checked(recipe.source))
        self._recipe, self._box_bounds = recipe, box_bounds
        self._where = "Before its first episode,"
        self._has_mask: bool | None = None
        for name in ("observation_space", "action_space"):
            if hasattr(self.unwrapped, name):  # copies may share a space, and with it a generator
                vars(self.unwrapped)[name] = copy.deepcopy(getattr(self.unwrapped, name))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict]:
        self._seed, self._steps = seed, 0
        self._where = f"At the `reset` with seed {seed},"
        self._chance.seed(seed)
        gym.Env.reset(self.unwrapped, seed=seed)  # its own `reset` may forget to
        self.action_space.seed(seed + 2**31)  # with `seed`, these would repeat `np_random`'s draws
        self.observation_space.seed(seed + 2**32)
        result = self._call(lambda: self.env.reset(seed=seed, options=options))
        space = self.observation_space
        obs, info = inspection.checked_reset(result, space, self._where, self._box_bounds)
        return obs, self._with_mask(obs, info, has_ended=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        self._steps += 1
        self._where = f"At step {self._steps:,} of the episode with seed {self._seed},"
        result = self._call(self.env.step, action)
        obs, reward, terminated, truncated, info = inspection.checked_step(
            result, self.observation_space, self._where, self._box_bounds
        )
        is_cut = self._steps == self._recipe.limit and not (terminated or truncated)
        info = self._with_mask(obs, info, has_ended=terminated or truncated or is_cut)
        return obs, reward, terminated, truncated or is_cut, info | {WAS_CUT: is_cut}

    def render(self) -> Any:
        return self._call(self.unwrapped.render)

    def close(self) -> None:
        self._call(self.env.close)

    def _call(self, method: Callable, *action: Any) -> Any:
        try:
            with self._chance:
                return method(*action)
        except (Exception, SystemExit) as error:
            cause = f" for the action {action[0]!r:.80}" if action else ""
            what = f"{self._where} the environment raised an error{cause}"
            raise tracebacks.explanation(error, what) from None

    def _with_mask(self, obs: Any, info: dict, has_ended: bool) -> dict:
        mask = self._find_mask(obs, info, has_ended) if self._recipe.reads_masks else None
        if self._has_mask is None:
            self._has_mask = mask is not None
        if mask is None and self._has_mask and has_ended:
            mask = np.ones(sum(masks.sizes(self.action_space)))
        if (mask is not None) != self._has_mask:
            raise CourseError(
                f"{self._where} there is {'no' if mask is None else 'an'} action mask, unlike at "
                "the first `reset`. Give one in the `info` of `reset` and of every `step`."
            )
        if mask is None:
            return {key: value for key, value in info.items() if key != masks.KEY}
        name = f"{self._where} the action mask"
        return info | {masks.KEY: masks.checked(self.action_space, mask, name, has_ended)}

    def _find_mask(self, obs: Any, info: dict, has_ended: bool) -> Any:
        if masks.KEY in info:
            return info[masks.KEY]
        if self.env.has_wrapper_attr("action_masks"):
            # After the last step it may look past the end of its data.
            with suppress(tracebacks.StudentError) if has_ended else nullcontext():
                return self._call(self.env.get_wrapper_attr("action_masks"))
        if isinstance(obs, dict) and masks.sizes(self.action_space):
            return obs.get(masks.KEY)
        return None
