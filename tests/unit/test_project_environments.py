"""How `course train` runs an environment: its chance, its copies, its masks and its errors."""

import random

import gymnasium as gym
import numpy as np
import own_envs
import pytest
import term_projects
from gymnasium import spaces
from project_tools import CASES, course

from classroom.projects import pictures, tasks
from classroom.projects.environments import Recipe, maker
from classroom.projects.episodes import Episodes, Inputs
from course import agents
from course.envs import inspection, masks
from course.errors import CourseError


class Dice(gym.Env):
    """Pays what `draw` gives, on top of what it gave when the environment was made."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(1000)

    def __init__(self, draw, at_first=lambda: 0):
        self.draw, self.base = draw, at_first()

    def reset(self, *, seed=None, options=None):  # without `super().reset`
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, self.base + float(self.draw(self)), False, self.steps == 5, {}


@pytest.mark.parametrize(
    "make",
    [
        lambda: Dice(lambda env: np.random.normal(), np.random.rand),  # noqa: NPY002
        lambda: Dice(lambda env: random.random(), random.random),
        lambda: Dice(lambda env: env.np_random.random()),
        lambda: Dice(lambda env: env.action_space.sample()),
    ],
)
def test_a_seed_gives_the_same_episode_whatever_else_draws(make):
    def rewards(seed, is_disturbed):
        env, other = Recipe(make).make(seed), Recipe(make).make(9)
        env.reset(seed=seed)
        other.reset(seed=9)
        for _ in range(5):
            yield env.step(0)[1]
            if is_disturbed:
                other.step(0), random.random(), np.random.rand()  # noqa: NPY002

    outside = random.getstate()
    alone = list(rewards(1, False))
    assert random.getstate() == outside
    assert alone == list(rewards(1, True)) != list(rewards(2, False))
    assert len(set(alone)) == 5


def test_only_an_environment_that_cannot_be_seeded_gets_a_remark():
    seedable = tasks.measure(maker(f"{CASES}/global_random.py:Stall", {}), None)
    assert list(seedable.remarks()) == []
    own = tasks.measure(lambda: Dice(lambda env: random.SystemRandom().random()), None)
    assert "can't be repeated" in next(own.remarks())


def test_copies_that_share_their_state_are_refused():
    one = own_envs.TwoDials()

    class Facade(own_envs.TwoDials):
        reset, step = staticmethod(one.reset), staticmethod(one.step)

    for make in (lambda: one, lambda: gym.wrappers.TimeLimit(one, 10)):
        for check in (lambda x: tasks.measure(x, None), lambda x: inspection.random_play(x, 1)):
            with pytest.raises(CourseError, match="the same environment at each call"):
                check(make)
    with pytest.raises(CourseError, match="they share state"):
        tasks.measure(Facade, None)


@pytest.mark.parametrize("name", ["Shelf", "ShelfWithMethod", "ShelfInObservation", "TwoShelves"])
def test_random_play_chooses_evenly_among_the_legal_actions(name):
    task = tasks.measure(getattr(term_projects, name), None)  # an illegal one raises an error
    assert task.has_mask and np.concatenate(task.rewards).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("at_reset", "at_step", "cause"),
    [
        ([1, 1], [1, 1], "It must hold 5 values"),
        ([0, 1, 2, 3, 4], None, "1 or True"),
        ([1] * 5, [0] * 5, "At step 1 .* allows no action"),
        (None, [1] * 5, "At step 1 .* there is an action mask, unlike"),
        ([1] * 5, None, "At step 1 .* there is no action mask"),
    ],
)
def test_a_faulty_mask_is_explained(at_reset, at_step, cause):
    class Faulty(term_projects.Shelf):
        def restock(self):
            self.offered = np.ones(5)
            return 0, {"action_mask": at_step if self.steps else at_reset}

    with pytest.raises(CourseError, match=cause):
        tasks.measure(Faulty, None)


def test_an_episodes_last_mask_may_be_empty():
    assert masks.checked(spaces.Discrete(2), [0, 0], "", has_ended=True).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("old", "when"),
    [
        ("self.crowd) - 1.5 * action", "At step 1 of the episode with seed 0, .* for the action"),
        ("np.random.uniform(0, 10)", "At the `reset` with seed 0"),
        ("gym.spaces.Discrete(3)", "Loading .*stall.py:Stall"),
    ],
)
def test_an_error_shows_the_students_line_and_nothing_of_ours(old, when, tmp_path):
    text = (CASES / "global_random.py").read_text().replace(old, f"{old} + np.stack([])")
    (tmp_path / "stall.py").write_text(text)
    line = text[: text.index(old)].count("\n") + 1
    said = course("train", f"{tmp_path}/stall.py:Stall", "--out", tmp_path / "run", exit_code=1)
    assert said.count("File ") == said.count('stall.py", line') and f"line {line}," in said
    assert "ValueError: need at least one array" in said
    with pytest.raises(CourseError, match=when):
        tasks.measure(maker(f"{tmp_path}/stall.py:Stall", {}), None)


def test_a_stack_keeps_what_an_environment_overwrites():
    env = Recipe(term_projects.Recall, view=agents.View(3)).make(0)
    (sign,) = env.reset(seed=0)[0][0]
    assert env.step(0)[0].ravel().tolist() == [sign, sign, 0] != [0, 0, 0]


@pytest.mark.parametrize(
    ("space", "shape"),
    [
        (spaces.Box(0, 255, (84, 64, 3), np.uint8), (1, 84, 64, 3)),
        (spaces.Box(0, 1, (3, 84, 64)), (3, 84, 64, 1)),
        (spaces.Box(0, 255, (4, 84, 64, 3), np.uint8), (4, 84, 64, 3)),
        (spaces.Box(-1, 1, (32, 32)), (1, 32, 32, 1)),
        (spaces.Box(0, 255, (7, 7, 3), np.uint8), None),
        (spaces.Box(-np.inf, np.inf, (50, 40)), None),
    ],
)
def test_a_picture_is_found_where_it_lies(space, shape):
    nested = spaces.Dict({"a": spaces.Discrete(3), "b": spaces.Tuple([spaces.Discrete(2), space])})
    expected = [(slice(5, 5 + space.low.size), shape)] if shape else []
    assert pictures.find(nested) == expected


def test_a_stored_episode_is_played_again_up_to_where_it_was():
    def make():
        flat = Inputs(Recipe(term_projects.Shelf).make(0), (0.0, 1.0), 6)
        return Episodes(flat, np.random.default_rng(), 1.0, print)

    first, second = make(), make()
    obs = first.reset()[0]
    for _ in range(4):
        obs = first.step(obs[1:].argmax())[0]
    second.to_replay = first.episode
    assert second.reset()[0].tolist() == obs.tolist() and second.episode == first.episode

    illegal = int(obs[1:].argmin())
    second.to_replay = first.episode | {"actions": [*first.episode["actions"], illegal]}
    assert second.reset()[0].tolist() == obs.tolist()
