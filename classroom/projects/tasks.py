"""What `course train` learns of an environment from random play: its limit, scales and baseline."""

import copy
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np

from classroom.projects import pictures
from classroom.projects.environments import WAS_CUT, Checked, Recipe
from course import agents
from course.envs import inspection, masks, sources, spaces
from course.envs.inspection import MAX_EPISODE_STEPS
from course.errors import CourseError
from course.runtime import HELD_OUT, TRAINING_SEEDS

MOST_NUMBERS, MOST_IN_PICTURES = 30_000, 200_000  # in an observation
SCALING_STEPS, COMPARED_STEPS = 2000, 100  # of random play: for the scales, and for its repeats
VALIDATION_SEEDS = range(TRAINING_SEEDS, TRAINING_SEEDS + 10)
TEST_SEEDS = range(HELD_OUT, HELD_OUT + 20)
Make = Callable[[], gym.Env]
Scaling = tuple[np.ndarray, np.ndarray]  # what is taken from an observation, and what divides it


@dataclass
class Task:
    training: Recipe
    testing: Recipe  # also for validation
    observations: gym.Space  # as the agent gets them
    actions: gym.Space
    has_mask: bool
    repeats: bool  # whether a seed gives the same episode each time
    scaling: Scaling
    rewards: list[list[float]]  # [episode][step]
    random_returns: list[float]  # on the test seeds
    checksums: list[float]  # of the observations and rewards

    def remarks(self) -> Iterator[str]:
        """What the student should know before the training."""
        if self.has_mask:
            yield "The environment has an action mask, so only legal actions are chosen."
        for picture in pictures.find(self.observations):
            yield "A picture of {1}×{2} pixels gets a convolutional network.".format(*picture.shape)
        if not self.repeats:
            yield (
                "The same seed gave different episodes, so these results can't be repeated. "
                "Draw all randomness from `self.np_random`."
            )
        if isinstance(self.actions, gym.spaces.Box):
            low, high = spaces.limits(self.actions)
            if (widest := np.max(high - low, where=np.isfinite(high - low), initial=0)) >= 1e4:
                yield (
                    f"The first actions are spread over a range of {widest:g}. If those bounds "
                    "only mean that there is no limit, write `np.inf`."
                )


def measure(
    make: Make, limit: int | None, frame_stack: int | None = None, make_test: Make | None = None
) -> Task:
    training = _recipe(make, limit, frame_stack)
    testing = _recipe(make_test, limit, frame_stack) if make_test else training
    with training.make(0) as env, testing.make(0) as other:
        _require_size(env.observation_space)
        interface = _interface(env)
        for name, found in _interface(other).items():
            if found != interface[name]:
                raise CourseError(
                    f"The environment for the test must have the same {name} as the one for "
                    f"training. It has {found}, and that one has {interface[name]}."
                )

    must_end = limit is None
    seen, rewards = _explore(training, must_end)
    returns, checksums = [], [_checksum(seen.mean(axis=0)), sum(map(sum, rewards))]
    sampler = _sampler(env.action_space)
    for seed in TEST_SEEDS:
        with testing.make(seed, box_bounds=True) as copied:
            episode = _episode(copied, seed, sampler, must_end)
            total, checksum = np.sum([(reward, _checksum(obs)) for obs, reward in episode], axis=0)
        returns.append(float(total))
        checksums.append(float(checksum))
    # Last, so that a plain fault of the environment is not taken for a disturbance.
    repeats = _repeats(training) and (testing is training or _repeats(testing))

    return Task(
        training,
        testing,
        env.observation_space,
        env.action_space,
        has_mask=interface["mask"] != "none",
        repeats=repeats,
        scaling=_scaling(seen, pictures.find(env.observation_space)),
        rewards=rewards,
        random_returns=returns,
        checksums=checksums,
    )


def _recipe(make: Make, limit: int | None, frame_stack: int | None) -> Recipe:
    plain = Recipe(make)
    with Checked(plain, 0) as env, Checked(plain, 0) as other:
        sources.require_separate([env, other])
        if limit is None and not inspection.declares_limit(env):
            limit = MAX_EPISODE_STEPS
        view = _view(env, frame_stack)
    return Recipe(make, limit, view)


def _view(env: gym.Env, frame_stack: int | None) -> agents.View:
    """An Atari game's own screens go through lesson 03's frames."""
    space, game = env.observation_space, env.unwrapped
    is_atari = any(base.__module__.startswith("ale_py.") for base in type(game).__mro__)
    if not (is_atari and space == game.observation_space and len(space.shape or ()) == 3):
        # Checked here as well, since a stack far past the limit would fill the memory.
        _require_size(space, frame_stack or 1)
        return agents.View(frame_stack or 1)
    frames = agents.atari_lesson().Frames()
    if getattr(game, "_game", None) != frames.game:  # the lesson's crop and threshold suit only it
        frames = replace(frames, crop=None, size=84, threshold=None)
    kept = {name: getattr(frames, name) for name in ("crop", "grey", "size", "threshold")}
    return agents.View(frame_stack or frames.stack, kept)


def _require_size(space: gym.Space, frames: int = 1) -> None:
    in_pictures = frames * sum(picture.size for picture in pictures.find(space))
    others = frames * gym.spaces.flatdim(space) - in_pictures
    if in_pictures > MOST_IN_PICTURES:
        raise CourseError(
            f"An observation's pictures have {in_pictures:,} numbers, and the limit is "
            f"{MOST_IN_PICTURES:,}. Shrink them, as `picture[::4, ::4]` does, or stack fewer."
        )
    if others > MOST_NUMBERS:
        raise CourseError(
            f"An observation has {others:,} numbers outside pictures, and the limit is "
            f"{MOST_NUMBERS:,}. A picture is a Box with a height and a width of "
            f"{pictures.LEAST_SIDE} or more, and bounds such as 0 to 255 or 0 to 1."
        )


def _interface(env: gym.Env) -> dict[str, Any]:
    mask = "one" if masks.KEY in env.reset(seed=0)[1] else "none"
    return {"observations": env.observation_space, "actions": env.action_space, "mask": mask}


def _repeats(recipe: Recipe) -> bool:
    """Refuses an environment that repeats itself, but not while another copy plays."""
    alone = _trace(recipe, is_disturbed=False)
    if _trace(recipe, is_disturbed=False) != alone:
        return False
    disturbed = _trace(recipe, is_disturbed=True)
    if disturbed != alone and _trace(recipe, is_disturbed=True) == disturbed:
        raise CourseError(
            "An episode changes when another copy of the environment plays beside it, as copies "
            "do in training. So they share state: a global variable, an attribute of the class, "
            "or one simulator. Make it anew in `__init__` or `reset`, and keep it in `self`."
        )
    return disturbed == alone


def _trace(recipe: Recipe, is_disturbed: bool) -> list[Any]:
    """The first steps of random play, perhaps in turn with those of another copy."""

    def play(env: gym.Env, first_seed: int) -> Iterator[tuple[np.ndarray, float]]:
        sampler = _sampler(env.action_space)
        for seed in itertools.count(first_seed):
            yield from _episode(env, seed, sampler, must_end=False)

    trace: list[Any] = []
    with recipe.make(0, box_bounds=True) as env, recipe.make(1) as other:
        beside = play(other, 1000)
        try:
            for obs, reward in itertools.islice(play(env, 0), COMPARED_STEPS):
                trace.append((hash(obs.tobytes()), reward))
                if is_disturbed:
                    next(beside)
        except CourseError as error:
            if not is_disturbed:
                raise
            trace.append(str(error))
    return trace


def _explore(recipe: Recipe, must_end: bool) -> tuple[np.ndarray, list[list[float]]]:
    """A sample of random play's flat observations, and its rewards [episode][step]."""
    seen: list[np.ndarray] = []
    rewards: list[list[float]] = []
    stride, counter = 1, itertools.count()
    with recipe.make(0, box_bounds=True) as env:
        sampler = _sampler(env.action_space)
        while len(rewards) < 3 or sum(map(len, rewards)) < SCALING_STEPS:
            paid = []
            for obs, reward in _episode(env, len(rewards), sampler, must_end):
                paid.append(reward)
                if next(counter) % stride == 0:
                    seen.append(obs)
                if len(seen) * obs.size > 10**7:
                    seen, stride = seen[::2], 2 * stride
            rewards.append(paid[1:])
    return np.array(seen), rewards


def _sampler(actions: gym.Space) -> gym.Space:
    sampler = copy.deepcopy(spaces.flat_actions(actions))
    sampler.seed(0)
    return sampler


def _episode(
    env: gym.Env, seed: int, sampler: gym.Space, must_end: bool
) -> Iterator[tuple[np.ndarray, float]]:
    """Each flat observation of random play, with its reward. That of `reset` is 0."""
    obs, info = env.reset(seed=seed)
    yield spaces.flatten(env.observation_space, obs), 0.0
    ended, scaled = False, spaces.scaled_parts(env.action_space)
    while not ended:
        choice = masks.sample(sampler, info[masks.KEY]) if masks.KEY in info else sampler.sample()
        action = spaces.own_action(env.action_space, choice, scaled)
        obs, reward, terminated, truncated, info = env.step(action)
        if info[WAS_CUT] and must_end:
            raise CourseError(
                f"An episode of random play has not ended after {MAX_EPISODE_STEPS:,} steps. "
                "Return `terminated` or `truncated` as True, or set a limit with "
                "--max-episode-steps."
            )
        yield spaces.flatten(env.observation_space, obs), float(reward)
        ended = terminated or truncated


def _checksum(obs: np.ndarray) -> float:
    return float(obs @ np.linspace(1, 2, obs.size))  # unequal, so that one-hot values differ


def _scaling(obs: np.ndarray, found: list[pictures.Picture]) -> Scaling:
    """Flags stay as they are, since a rare one would be magnified. So does a constant 0."""
    size = np.abs(obs).max(axis=0)
    is_flag = ((obs == 0) | (obs == 1)).all(axis=0)
    varies = np.ptp(obs, axis=0) > 1e-13 * size  # a smaller variation is rounding
    mean = np.where(is_flag, 0, obs.mean(axis=0))
    std = np.where(is_flag, 1, np.where(varies, obs.std(axis=0), size))
    for picture in found:  # the background is removed, and all its pixels share one scale
        pixels = obs[:, picture.place]
        mean[picture.place], std[picture.place] = pixels.mean(axis=0), np.ptp(pixels) / 4 or 1
    return mean, std
