"""Environments with masks, pictures, arguments or a need for memory."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Shelf(gym.Env):
    """Take the dearest of the items on offer. The best return is 10. The mask is in `info`."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(5, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.restock()

    def restock(self):
        self.offered = self.np_random.permutation([1, 1, 0, 0, 0])
        return 0, {"action_mask": self.offered}

    def step(self, action):
        assert self.offered[action - 1], "that is not on offer"
        self.steps += 1
        reward = float(not self.offered[action:].any())
        obs, info = self.restock()
        return obs, reward, self.steps == 10, False, info


class ShelfWithMethod(Shelf):
    def restock(self):
        return super().restock()[0], {}

    def action_masks(self):
        assert self.steps < 10, "the episode is over"
        return [bool(each) for each in self.offered]


class ShelfInObservation(Shelf):
    observation_space = spaces.Dict({"action_mask": spaces.MultiBinary(5)})

    def restock(self):
        return super().restock()[1], {}


class TwoShelves(Shelf):
    """The mask has an array for each part of the action."""

    action_space = spaces.MultiDiscrete([5, 2], start=[1, 0])

    def restock(self):
        self.bag = self.np_random.permutation([0, 1])
        return super().restock()[0], {"action_mask": (self.offered, self.bag)}

    def step(self, action):
        assert self.bag[action[1]], "that bag is gone"
        return super().step(action[0])


class Catch(gym.Env):
    """Catch a falling ball with a paddle, for 1, or miss it, for -1."""

    observation_space = spaces.Box(0, 255, (84, 84, 3), np.uint8)
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row, self.column = 0, self.np_random.integers(81)
        self.paddle = self.np_random.integers(73)
        return self.draw(), {}

    def draw(self):
        picture = np.full((84, 84, 3), 30, np.uint8)
        picture[80:, self.paddle : self.paddle + 12] = 80, 200, 80
        picture[self.row : self.row + 4, self.column : self.column + 4] = 255, 60, 60
        return picture

    def step(self, action):
        self.paddle = np.clip(self.paddle + 4 * (action - 1), 0, 72)
        self.row += 4
        has_landed, is_above = self.row == 80, -4 < self.column - self.paddle < 12
        return self.draw(), has_landed * (1.0 if is_above else -1.0), has_landed, False, {}


class Lamp(gym.Env):
    """Name the side of a picture on which a lamp is, or the other side if `flip` is 1."""

    observation_space = spaces.Dict(
        {"flip": spaces.Discrete(2), "picture": spaces.Box(0, 1, (1, 32, 40))}
    )

    def __init__(self, continuous=False):
        self.action_space = spaces.Box(0, 1, (1,)) if continuous else spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        flip, side, row, column = self.np_random.integers([2, 2, 28, 12])
        picture = np.zeros((1, 32, 40), np.float32)
        picture[0, row : row + 4, 24 * side + column :][:, :4] = 1
        self.obs, self.wanted = {"flip": flip, "picture": picture}, side ^ flip
        return self.obs, {}

    def step(self, action):
        return self.obs, float(np.round(np.sum(action)) == self.wanted), True, False, {}


class Recall(gym.Env):
    """Name the sign that was shown two steps ago, for `prize`. It reuses one array."""

    observation_space, action_space = spaces.Box(-1, 1, (1,)), spaces.Discrete(2)

    def __init__(self, prize=1):
        self.prize, self.obs = prize, np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.sign = 0, self.np_random.integers(2)
        self.obs[0] = 2 * self.sign - 1
        return self.obs, {}

    def step(self, action):
        self.steps, self.obs[0] = self.steps + 1, 0
        is_over = self.steps == 3
        return self.obs, self.prize * (is_over and action == self.sign), is_over, False, {}


def shaped_recall(prize):
    return gym.wrappers.TransformReward(Recall(prize), lambda reward: reward + 100)
