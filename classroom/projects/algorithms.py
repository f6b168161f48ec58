"""The agents and training loops of lessons 04, 01 and 08, behind one interface.

Masks and convolutions are passed in from outside, so that the notebooks' own code still trains.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from classroom.projects import pictures
from course import options
from course.envs import inspection, masks
from course.envs.spaces import is_limited
from course.errors import CourseError

if TYPE_CHECKING:
    from classroom.projects.tasks import Task

Advance = Callable[..., None]  # called with the number of steps just taken, and any metrics
BUFFER_NUMBERS = 25_000_000  # the most that a replay buffer's observations hold by default
ILLEGAL = np.float32(-1e30)  # an illegal action's logit or value. Infinity would give NaN


class Algorithm(ABC):
    """`lesson` holds a notebook's definitions. Observations are flat, and end in any mask."""

    notebook: ClassVar[str]
    defaults: ClassVar[dict[str, Any]] = {}  # where the lesson's own suit only its task
    for_pictures: ClassVar[dict[str, Any]] = {}
    agent: Any
    settings: dict[str, Any]

    def __init__(self, lesson: Any, task: "Task", steps: int) -> None:
        self.lesson, self.task, self.steps = lesson, task, steps
        self.pictures = pictures.find(task.observations)
        self.mask_size = sum(masks.sizes(task.actions)) if task.has_mask else 0
        self.size = spaces.flatdim(task.observations) + self.mask_size

    @classmethod
    def checked_settings(cls, config: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        """All the hyperparameters, from the fields of the lesson's `Config` and the student's."""
        settings = config | cls.defaults | {"reward_scale": 1.0}
        settings.pop("steps", None)
        for name, value in changes.items():
            options.require_known(name, settings, "This algorithm has no hyperparameter")
            options.require_type(name, value, type(settings[name]).__name__)
            settings[name] = tuple(value) if isinstance(value, list) else value
        options.require_hyperparameters(changes)
        return settings

    def configure(self, changes: dict[str, Any]) -> None:
        """Set `settings`, with the defaults that depend on the task."""
        changes = (self.for_pictures if self.pictures else {}) | changes
        settings = self.settings = self.checked_settings(asdict(self.lesson.Config()), changes)
        if "capacity" in settings:
            room = min(self.lesson.Config().capacity, BUFFER_NUMBERS // self.size)
            settings["capacity"] = changes.get("capacity", room)
            settings["warm_up"] = changes.get("warm_up", min(settings["warm_up"], room))
            if settings["warm_up"] > settings["capacity"]:
                raise CourseError("warm_up must be at most the capacity.")
        if "reward_scale" not in changes:
            settings["reward_scale"] = 1 / float(self.reward_size(self.task.rewards) or 1)
        self.config()  # a bad combination is refused before anything is written

    def config(self, **more: Any) -> Any:
        """The environment applies `reward_scale`, so the lesson's code must not."""
        given, fields = self.settings | {"reward_scale": 1.0} | more, asdict(self.lesson.Config())
        try:
            return self.lesson.Config(**{name: given[name] for name in fields if name in given})
        except ValueError as error:
            raise CourseError(str(error)) from None

    def reward_size(self, rewards: list[list[float]]) -> float:
        """What to divide the rewards by: the mean size of those of random play that are not 0."""
        paid = np.abs(np.concatenate(rewards))
        return paid.sum() / max(1, np.count_nonzero(paid))

    def masked(self, outputs: Any, obs: Any) -> Any:
        """Logits or values [batch, choice], with `ILLEGAL` for the choices that `obs` forbids."""
        if not self.mask_size:
            return outputs
        return self.lesson.tf.where(obs[:, -self.mask_size :] > 0, outputs, ILLEGAL)

    @staticmethod
    @abstractmethod
    def takes(actions: gym.Space) -> bool: ...

    @abstractmethod
    def begin(self, seed: int, env: gym.Env) -> None:
        """Make a new `agent`."""

    @abstractmethod
    def train(self, envs: list[Any], start: int, advance: Advance) -> None:
        """`envs` are `num_envs` copies, or one. They choose their own seeds."""

    @abstractmethod
    def best_action(self, obs: Any) -> Any:
        """In TensorFlow's operations, for a batch."""

    @abstractmethod
    def policy_variables(self) -> list: ...

    def state(self) -> dict[str, Any]:
        return self.agent.state()


class PPO(Algorithm):
    notebook = "04_ppo_rnd"
    defaults: ClassVar = {"gamma": 0.99, "num_envs": 16, "hidden": (64, 64)}
    for_pictures: ClassVar = {
        "num_envs": 8,
        "rollout_steps": 32,
        "epochs": 3,
        "minibatch_size": 64,
        "learning_rate": 5e-4,
        "normalise_obs": False,
        "compiled": False,
    }

    @staticmethod
    def takes(actions: gym.Space) -> bool:
        kinds = spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box
        return isinstance(actions, kinds)

    def reward_size(self, rewards: list[list[float]]) -> float:
        """The largest discounted reward-to-go in random play, by which values come near 1."""
        return inspection.largest_value(rewards, self.settings["gamma"])

    def begin(self, seed: int, env: gym.Env) -> None:
        from course.ppo.distributions import distribution_for

        outputs, distribution = distribution_for(env.action_space)
        if isinstance(env.action_space, spaces.Discrete):
            distribution = self.lesson.Categorical
        dense = partial(self._mlp, outputs=outputs)
        self.agent = self.lesson.PPO(
            partial(pictures.with_convolutions, self.pictures, self.size, dense),
            lambda output, obs: distribution(self.masked(output, obs), obs),
            self.config(),
        )
        self.agent.reset(seed)

    def _mlp(self, inputs: int, outputs: int) -> Any:
        """The lesson's own has two hidden layers of one width."""
        hidden, lesson = self.settings["hidden"], self.lesson
        if len(hidden) == 2 and hidden[0] == hidden[1]:
            return lesson.mlp(inputs, outputs, width=hidden[0])
        actor = critic = obs = lesson.tf.keras.Input([inputs])
        for units in hidden:
            actor, critic = lesson.dense(units, "tanh")(actor), lesson.dense(units, "tanh")(critic)
        heads = [lesson.dense(outputs, gain=0.01)(actor), lesson.dense(1, gain=0.01)(critic)]
        return lesson.tf.keras.Model(obs, heads)

    def train(self, envs: list[Any], start: int, advance: Advance) -> None:
        config, mode = self.agent.config, gym.vector.AutoresetMode.SAME_STEP
        size = config.num_envs * config.rollout_steps

        def learning_rates() -> Iterator[float]:
            for step in range(start, self.steps, size):
                yield config.learning_rate * (1 - step / self.steps if config.anneal else 1)

        def callback(rollout: Any, log: np.ndarray) -> None:
            advance(size, **dict(zip(self.lesson.METRICS, log.mean(axis=0), strict=True)))

        vector = gym.vector.SyncVectorEnv([iter(envs).__next__] * len(envs), autoreset_mode=mode)
        self.lesson.run_ppo(self.agent, vector, vector.reset()[0], learning_rates(), callback)

    def best_action(self, obs: Any) -> Any:
        return self.agent.forward(obs)[0].mode()

    def policy_variables(self) -> list:
        return [*self.agent.network.variables, *self.agent.normaliser.moments]


class DQN(Algorithm):
    notebook = "01_trading_dqn"
    defaults: ClassVar = {
        "gamma": 0.99,
        "learning_rate": 1e-3,
        "weight_decay": 0.0,
        "final_epsilon": 0.05,
        "target_period": 128,
    }
    for_pictures: ClassVar = {"batch_size": 32, "train_period": 4, "learning_rate": 5e-4}

    def __init__(self, lesson: Any, task: "Task", steps: int) -> None:
        super().__init__(lesson, task, steps)
        lesson.make_q_network = partial(self._q_network, lesson.make_q_network)
        if self.mask_size:
            lesson.epsilon_greedy = partial(self._among_legal, lesson.epsilon_greedy)

    def _q_network(self, make: Callable, size: int, actions: int, hidden: tuple) -> Any:
        """The mask is part of the network, so it also holds for the target's maximum."""
        keras = self.lesson.tf.keras
        values = pictures.with_convolutions(self.pictures, size, lambda n: make(n, actions, hidden))
        if not self.mask_size:
            return values
        obs = keras.Input([size])
        return keras.Model(obs, self.masked(values(obs), obs))

    @staticmethod
    def _among_legal(choose: Callable, q: np.ndarray, epsilon: float, rng: Any) -> np.ndarray:
        """The lesson's ε-greedy choice, which sees only the legal actions of each row."""
        legal = [np.flatnonzero(row != ILLEGAL) for row in q]
        return np.array([at[choose(q[[i]][:, at], epsilon, rng)[0]] for i, at in enumerate(legal)])

    @staticmethod
    def takes(actions: gym.Space) -> bool:
        return isinstance(actions, spaces.Discrete)

    def begin(self, seed: int, env: gym.Env) -> None:
        least = self.settings["warm_up"] + self.settings["train_period"]  # for one update
        config = self.config(steps=max(self.steps, least))
        self.agent = self.lesson.Agent(env, config, seed)
        # The lesson's buffer is no larger than its steps, which a later run may raise.
        self.agent.buffer = self.lesson.Buffer(config.capacity, self.size)

    def train(self, envs: list[Any], start: int, advance: Advance) -> None:
        self.agent.buffer.added = start
        self.lesson.dqn(self.agent, envs[0], range(start, self.steps), partial(advance, 1))

    def best_action(self, obs: Any) -> Any:
        return self.lesson.tf.argmax(self.agent.online(obs), axis=1)

    def policy_variables(self) -> list:
        return self.agent.online.variables

    def state(self) -> dict[str, Any]:
        return self.agent.state() | {"buffer": self.agent.buffer.arrays._asdict()}


class SAC(Algorithm):
    notebook = "08_sac_locomotion"
    for_pictures: ClassVar = {"batch_size": 32, "train_period": 4, "compiled": False}

    def __init__(self, lesson: Any, task: "Task", steps: int) -> None:
        super().__init__(lesson, task, steps)
        lesson.make_actor = partial(self._network, lesson.make_actor, takes_action=False)
        lesson.make_critic = partial(self._network, lesson.make_critic, takes_action=True)

    def _network(
        self, make: Callable, size: int, dimensions: int, hidden: tuple, takes_action: bool
    ) -> Any:
        more = dimensions if takes_action else 0
        return pictures.with_convolutions(
            self.pictures, size + more, lambda inputs: make(inputs - more, dimensions, hidden)
        )

    @staticmethod
    def takes(actions: gym.Space) -> bool:
        return isinstance(actions, spaces.Box) and bool(is_limited(actions).all())

    def begin(self, seed: int, env: gym.Env) -> None:
        self.agent = self.lesson.Agent(env, self.config(), seed)

    def train(self, envs: list[Any], start: int, advance: Advance) -> None:
        self.lesson.sac(self.agent, envs[0], range(start, self.steps), partial(advance, 1))

    def best_action(self, obs: Any) -> Any:
        return self.agent.best_action(obs)

    def policy_variables(self) -> list:
        return self.agent.actor.variables


ALGORITHMS: dict[str, type[Algorithm]] = {"ppo": PPO, "dqn": DQN, "sac": SAC}


def require_fit(name: str, actions: gym.Space) -> None:
    if ALGORITHMS[name].takes(actions):
        return
    others = " or ".join(f"--algo {key}" for key, each in ALGORITHMS.items() if each.takes(actions))
    advice = f"Use {others}." if others else "Put the actions into one Box or MultiDiscrete."
    if name == "sac" and isinstance(actions, spaces.Box):
        advice += " SAC needs the real limits of each number."
    raise CourseError(f"{name} can't choose from the actions {actions}. {advice}")
