from functools import partial

import gymnasium as gym
import numpy as np
import psutil
import pytest

from course.envs.halves import Halves
from course.errors import CourseError

SAME_STEP = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
cartpoles = partial(gym.make_vec, "CartPole-v1", vectorization_mode="sync", vector_kwargs=SAME_STEP)


def test_two_halves_play_the_episodes_of_one_whole_and_leave_no_process():
    before = psutil.Process().children()
    halves, whole, endings = Halves(cartpoles, 5), cartpoles(5), np.zeros(5)
    assert np.array_equal(halves.reset(seed=3)[0], whole.reset(seed=3)[0])
    for actions in np.random.default_rng(0).integers(2, size=(80, 5)):
        (*found, info), (*expected, expected_info) = halves.step(actions), whole.step(actions)
        assert all(map(np.array_equal, found, expected))
        for row in np.flatnonzero(expected[2]):
            assert np.array_equal(info["final_obs"][row], expected_info["final_obs"][row])
        endings += expected[2]
    assert endings.all()

    with pytest.raises(AssertionError):  # in the first half, while the second has yet to reply
        halves.step([7, 0, 0, 0, 0])
    assert np.array_equal(halves.reset(seed=4)[0], whole.reset(seed=4)[0])
    halves.close()
    assert psutil.Process().children() == before


def test_another_autoreset_mode_is_refused():
    with pytest.raises(CourseError, match="same-step autoreset"):
        Halves(partial(gym.make_vec, "CartPole-v1", vectorization_mode="sync"), 2)
