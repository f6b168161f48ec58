"""Every fixed-size space as observations, and only members of the space as actions."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces as gs

from course.envs import spaces
from course.runs.files import as_json

ACTIONS = [
    gs.Discrete(3, start=-1),
    gs.MultiDiscrete([[2, 3], [4, 5]], start=[[0, 1], [-2, 0]]),
    gs.MultiBinary([2, 2]),
    gs.Box(0, 9, (1,), np.int64),
    gs.Box(0, 255, (2, 2), np.uint8),
    gs.Box(0.1, 0.3, (), np.float32),
    gs.Box(-1e-9, 1e12, (2,), np.float64),
    gs.Box(0, np.inf, (2, 1)),
    gs.Box(0, np.inf, (1,), np.int64),
]
LARGEST = np.finfo(np.float32).max
NESTED = gs.Dict({"b": gs.Tuple(ACTIONS), "a": gs.Text(3, charset="abc"), 7: gs.OneOf(ACTIONS[:2])})


@pytest.mark.parametrize("space", ACTIONS, ids=str)
def test_every_choice_becomes_an_action_in_the_space(space):
    flat = spaces.flat_actions(space)
    flat.seed(0)
    choices = [flat.sample() for _ in range(50)]
    if isinstance(flat, gs.Box):
        choices += [np.full(flat.shape, x, np.float32) for x in (-7, -1, 1, 7)]
    assert all(space.contains(spaces.own_action(space, choice)) for choice in choices)


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (gs.Box(-LARGEST, LARGEST, (1,)), [0.5]),
        (gs.Box(0, np.finfo(float).max, (1,), np.float64), [0.5]),
        (gs.Box(-65504, 65504, (1,), np.float16), [0.5]),
        (gs.Box(-1e10, 1e10, (1,)), [0.5]),
        (gs.Box(-(2**31), 2**31 - 1, (1,), np.int32), [0]),
        (gs.Box(np.float32([0, -LARGEST, 0]), np.float32([2000, 5, np.inf])), [1500, 0.5, 0.5]),
        (gs.Box(2e9, 6e9, (1,), np.float64), [5e9]),
        (gs.Box(-6e9, -2e9, (1,), np.float64), [-3e9]),
    ],
    ids=str,
)
def test_only_a_number_with_real_limits_is_scaled(space, expected):
    assert spaces.own_action(space, np.full(space.shape, 0.5)).tolist() == expected
    assert spaces.flat_actions(space).bounded_above[0] == (expected[0] not in (0, 0.5))


def test_whole_numbers_share_the_range_equally():
    choices = np.linspace(-1, 1, 201)[1::2, None]
    actions = [spaces.own_action(ACTIONS[3], choice)[0] for choice in choices]
    assert np.bincount(actions).tolist() == [10] * 10


@pytest.mark.parametrize("space", [*ACTIONS, NESTED], ids=str)
def test_a_stored_space_flattens_as_gymnasium_does(space):
    stored = spaces.space_of(json.loads(as_json(spaces.describe(space))))
    space.seed(0)
    for obs in (space.sample() for _ in range(10)):
        assert spaces.fault(stored, obs, "obs") == ""
        np.testing.assert_allclose(spaces.flatten(stored, obs), gs.flatten(space, obs), rtol=1e-6)


def test_a_box_that_may_exceed_its_bounds_hides_no_other_fault():
    space = gs.Tuple([gs.Box(0, 1, (1,)), gs.Discrete(2)])
    assert "obs[0]" in spaces.fault(space, ([1.5], 1), "obs")
    assert spaces.fault(space, ([1.5], 1), "obs", box_bounds=False) == ""
    for obs, cause in [(([1.5], 2), "obs[1] is 2"), (([np.inf], 1), "infinity"), ((1, 1), "shape")]:
        assert cause in spaces.fault(space, obs, "obs", box_bounds=False)


def test_a_stored_box_stays_unbounded_and_text_has_one_encoding():
    stored = spaces.space_of(json.loads(as_json(spaces.describe(ACTIONS[-1]))))
    assert spaces.own_action(stored, [3.2]).tolist() == [3]
    assert spaces.flatten(gs.Text(3, charset="cba"), "ca").tolist() == [2, 0, 3]


def test_a_small_change_on_a_large_offset_survives():
    class Far(gym.Env):
        observation_space, action_space = gs.Box(0, 2e12, (1,), np.float64), gs.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return np.array([1e12 + 3]), {}

    assert spaces.Flat(Far(), mean=1e12, std=2.0).reset()[0].tolist() == [1.5]
