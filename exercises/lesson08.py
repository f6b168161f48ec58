"""Checks for the workbook of lesson 08."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.random import Generator

from course.checks import answers
from course.checks.comparing import Check, Inputs, Mistake, Observed, Target
from course.checks.verdicts import expect

from .inputs import fraction, numbers
from .tensors import (
    as_tensors,
    called_and_traced,
    in_graph,
    random_tensors,
    with_constant,
    with_gradients,
)

BATCH, SIZE, DIMENSIONS = 4, 3, 2


def _per_dimension(rng: Generator, *names: str) -> Inputs:
    return random_tensors(rng, **dict.fromkeys(names, (BATCH, DIMENSIONS)))


def _critics_values(rng: Generator) -> np.ndarray:
    """With no ties, at which the gradient of a minimum is a matter of convention."""
    gap = rng.permutation([-1, -1, 1, 1]) * (0.1 + abs(numbers(rng, BATCH)))
    return numbers(rng, BATCH) + np.outer([0, 1], gap)


def _draw_log_prob(rng: Generator, _: Any) -> Inputs:
    mean = numbers(rng, BATCH, DIMENSIONS)
    mean[-1] += [12, -12]  # where tanh rounds to 1 and -1
    u, log_std = mean + numbers(rng, *mean.shape), numbers(rng, *mean.shape) / 2
    return as_tensors(u=u, mean=mean, log_std=log_std)


def _draw_sample(rng: Generator, _: Any) -> Inputs:
    first, second = (tf.constant(numbers(rng, SIZE, DIMENSIONS), tf.float32) for _ in range(2))
    data = random_tensors(rng, obs=(BATCH, SIZE), noise=(BATCH, DIMENSIONS))
    return {"actor": lambda obs: (obs @ first / 2, tf.tanh(obs @ second) / 2), **data}


def _draw_critics(rng: Generator, _: Any) -> Inputs:
    weights = [numbers(rng, SIZE + DIMENSIONS, 1) for _ in range(rng.integers(1, 4))]
    critics = tuple(partial(tf.matmul, b=np.float32(each)) for each in weights)
    return {
        "critics": critics,
        **random_tensors(rng, obs=(BATCH, SIZE), action=(BATCH, DIMENSIONS)),
    }


def _draw_target(rng: Generator, _: Any) -> Inputs:
    return as_tensors(
        reward=numbers(rng, BATCH),
        terminated=rng.permutation([0, 0, 0, 1]),
        next_q=_critics_values(rng),
        next_log_prob=numbers(rng, BATCH),
        temperature=np.array(fraction(rng)),
    ) | {"gamma": fraction(rng)}


def _variables(rng: Generator, *shapes: tuple[int, ...]) -> list[tf.Variable]:
    return [tf.Variable(numbers(rng, *shape), dtype=tf.float32) for shape in shapes]


def _flat(variables: list[tf.Variable]) -> np.ndarray:
    return np.concatenate([np.ravel(each) for each in variables])


def _draw_polyak(rng: Generator, _: Any) -> Inputs:
    online, target = (_variables(rng, (2,), (2,)) for _ in range(2))
    return {"online": online, "target": target, "tau": round(rng.uniform(0.05, 0.4), 2)}


def _observe_polyak(polyak_update: Callable, inputs: Inputs) -> Observed:
    polyak_update(*inputs.values())
    observed = {f"`{name}` after the call": _flat(inputs[name]) for name in ("target", "online")}
    in_graph(partial(polyak_update, *inputs.values()), {})  # the variables must stay variables
    return observed


class _Linear:
    """A network of one layer. An actor's output is split into two halves."""

    def __init__(self, rng: Generator, inputs: int, outputs: int) -> None:
        self.weights = self.trainable_variables = _variables(rng, (inputs, outputs))

    def __call__(self, x: tf.Tensor) -> Any:
        output = x @ self.weights[0] / 3
        return output if output.shape[1] == 1 else tf.split(output, 2, axis=1)


def _draw_update(rng: Generator, lesson: Any) -> Inputs:
    actor = _Linear(rng, SIZE, 2 * DIMENSIONS)
    critics, targets = ([_Linear(rng, SIZE + DIMENSIONS, 1) for _ in range(2)] for _ in range(2))
    agent = SimpleNamespace(
        config=lesson.Config(gamma=fraction(rng), tau=round(rng.uniform(0.1, 0.4), 2)),
        actor=actor,
        critics=critics,
        targets=targets,
        critic_weights=[each.weights[0] for each in critics],
        target_weights=[each.weights[0] for each in targets],
        log_temperature=tf.Variable(-fraction(rng)),
        target_entropy=-2.0,
        sample=lambda obs, noise: lesson.sample_action(actor, obs, noise),
    )
    for name, learning_rate in {"critic": 0.5, "actor": 0.3, "temperature": 0.1}.items():
        optimizer = tf.keras.optimizers.SGD(learning_rate, jit_compile=False)
        setattr(agent, f"{name}_optimizer", optimizer)
    data = random_tensors(rng, obs=(BATCH, SIZE), next_obs=(BATCH, SIZE), reward=(BATCH,))
    data |= _per_dimension(rng, "action") | as_tensors(terminated=rng.permutation([0, 0, 0, 1]))
    noises = _per_dimension(rng, "noise", "next_noise")
    return {"agent": agent, "batch": lesson.Batch(**data), **noises}


def _observe_update(update: Callable, inputs: Inputs) -> Observed:
    agent, metrics = inputs["agent"], update(*inputs.values())
    observed = {  # in the order of the steps, so that the first fault is the one that is named
        "the critics' loss": metrics[0],
        "the vector of the critics' weights after the update": _flat(agent.critic_weights),
        "the actor's loss": metrics[1],
        "the vector of the actor's weights after the update": _flat(agent.actor.weights),
        "the entropy": metrics[2],
        "the temperature": metrics[3],
        "`log_temperature` after the update": agent.log_temperature.numpy(),
        "the vector of the targets' weights after the update": _flat(agent.target_weights),
    }
    in_graph(update, inputs)
    return observed


class _Episodes:
    """Episodes of three steps, which terminate and are truncated in turn."""

    def __init__(self, rng: Generator) -> None:
        self._start, self._episode, self._left, self.steps = numbers(rng, 1), 0, 0, 0

    def reset(self, seed: int | None = None) -> tuple[np.ndarray, dict]:
        expect(seed is None, "reset without a seed, or every episode starts alike.")
        self._episode, self._left = self._episode + 1, 3
        self._obs = self._start + 10 * self._episode
        return self._obs, {}

    def step(self, action: np.ndarray) -> tuple:
        expect(self._left > 0, "a step was taken outside an episode: reset first, and at each end.")
        expect(np.shape(action) == (1,), "give `env.step` one action, and not a batch.")
        self.steps, self._left, self._obs = self.steps + 1, self._left - 1, self._obs + 1 + action
        expect(self.steps < 1000, "the loop does not stop.")
        ended, is_odd = self._left == 0, self._episode % 2 == 1
        return self._obs, float(self.steps), ended and is_odd, ended and not is_odd, {}


def _draw_loop(rng: Generator, lesson: Any) -> Inputs:
    period, first = int(rng.integers(2, 4)), int(rng.choice([0, 1, 7]))
    config = lesson.Config(warm_up=int(rng.integers(3, 7)), train_period=period)
    steps = range(first, first + 10)
    return {"agent": SimpleNamespace(config=config), "env": _Episodes(rng), "steps": steps}


def _observe_loop(sac: Callable, inputs: Inputs) -> Observed:
    agent, env, steps = inputs.values()
    stored: list[np.ndarray] = []
    learned: list[tuple[int, int]] = []
    called: list[tuple[int, int]] = []

    def store(*transition: Any) -> None:
        expect(len(transition) == 5, "store obs, action, reward, next_obs and terminated.")
        stored.append(np.hstack(transition))

    def explore(obs: np.ndarray) -> np.ndarray:
        expect(np.shape(obs) == (1,), "give `explore` one observation: not a batch, and no `info`.")
        return obs / 100

    agent.buffer, agent.explore = SimpleNamespace(store=store), explore
    agent.random_action = lambda: np.array([-0.5])
    agent.learn = lambda updates: learned.append((len(stored), updates))
    sac(agent, env, steps, lambda: called.append((len(stored), len(learned))))
    given = f"with {steps}, warm_up={agent.config.warm_up}"
    given += f" and train_period={agent.config.train_period}"
    return {
        f"{given}, the buffer (obs, action, reward, next_obs, terminated)": stored,
        f"{given}, the list of (transitions stored, updates) at each `learn`": learned,
        "the list of (transitions stored, calls of `learn`) at each `callback`": called,
    }


CHECKS = {
    "reparameterise": Check(
        lambda rng, _: _per_dimension(rng, "mean", "log_std", "noise"),
        [
            Mistake("tf.exp(log_std)", "log_std", "`log_std` is a logarithm: σ is its `tf.exp`."),
            Mistake("exp(log_std)", "exp(2 * log_std)", "scale by σ, and not by the variance."),
            Mistake("exp(log_std)", "exp(log_std / 2)", "`log_std` is log σ, and not log σ²."),
            Mistake(
                "mean + tf.exp(log_std) * noise",
                "tf.tanh(mean + tf.exp(log_std) * noise)",
                "return u itself. The `tanh` comes later.",
            ),
        ],
        with_gradients,
        trials=3,
    ),
    "squashed_log_prob": Check(
        _draw_log_prob,
        [
            Mistake("gaussian - log_slope", "gaussian", "the tanh correction is missing."),
            Mistake(
                "- log_slope", "+ log_slope", "subtract the correction: squashing concentrates."
            ),
            Mistake("reduce_sum", "reduce_mean", "sum the dimensions' log-densities."),
            Mistake(" - log_std", "", "the term -log σ is missing."),
            Mistake(" - math.log(2 * math.pi) / 2", "", "the term -½ log 2π is missing."),
            Mistake(
                "2 * (math.log(2) - u - tf.math.softplus(-2 * u))",
                "tf.math.log(1 - tf.tanh(u) ** 2)",
                "for a large u that is log 0: use the form with softplus.",
            ),
            Mistake(
                "2 * (math.log(2) - u - tf.math.softplus(-2 * u))",
                "tf.math.log(1 - tf.tanh(u) ** 2 + 1e-6)",
                "with a small number added, a large u loses its gradient: use softplus.",
            ),
        ],
        with_gradients,
        trials=3,
        tolerance=1e-3,
    ),
    "sample_action": Check(
        _draw_sample,
        [
            Mistake("tf.tanh(u),", "u,", "the action is tanh(u)."),
            Mistake("tf.tanh(u),", "tf.tanh(mean),", "squash the sample, and not the mean."),
            Mistake("log_prob(u,", "log_prob(tf.tanh(u),", "`squashed_log_prob` takes u itself."),
            Mistake(
                "log_prob(u,",
                "log_prob(tf.stop_gradient(u),",
                "the log-probability's gradient must pass through u too.",
            ),
        ],
        partial(with_gradients, sources=["obs"]),
        trials=3,
        tolerance=1e-3,
    ),
    "q_values": Check(
        _draw_critics,
        [
            Mistake("[obs, action]", "[action, obs]", "the observation comes first."),
            Mistake("critic(both)", "critics[0](both)", "every row comes from the first critic."),
            Mistake("in critics", "in critics[::-1]", "keep the critics in their order."),
            Mistake("[obs, action]", "[obs, tf.tanh(action)]", "the action is squashed already."),
        ],
        partial(with_gradients, sources=["action"]),
        trials=8,
    ),
    "soft_target": Check(
        _draw_target,
        [
            Mistake("reduce_min", "reduce_max", "take the *smaller* of the critics' values."),
            Mistake("reduce_min", "reduce_mean", "take the critics' minimum, and not their mean."),
            Mistake(", axis=0", "", "take the minimum over the critics alone, axis 0."),
            Mistake(
                "- temperature", "+ temperature", "the entropy is *minus* the log-probability."
            ),
            Mistake(" - temperature * next_log_prob", "", "the entropy term is missing."),
            Mistake(" * (1 - terminated)", "", "nothing follows a termination."),
            Mistake(
                "gamma * (1 - terminated) * next_value",
                "gamma * (1 - terminated) * tf.reduce_min(next_q, 0) - temperature * next_log_prob",
                "the entropy term belongs to the next state: put it inside the bracket.",
            ),
        ],
        called_and_traced,
        trials=3,
    ),
    "critic_loss": Check(
        lambda rng, _: as_tensors(q=_critics_values(rng), y=numbers(rng, BATCH)),
        [
            Mistake("tf.stop_gradient(y)", "y", "a gradient reaches `y`: use `tf.stop_gradient`."),
            Mistake("- q)", "- tf.reduce_min(q, 0))", "each critic has its own error: no minimum."),
            Mistake("reduce_mean", "reduce_sum", "average over the batch and the critics."),
            Mistake("return ", "return 2 * ", "average over the critics too."),
            Mistake("return ", "return 0.5 * ", "this loss has no factor of ½."),
        ],
        with_constant("y", source="q"),
        trials=3,
    ),
    "actor_loss": Check(
        lambda rng, _: as_tensors(
            q=_critics_values(rng),
            log_prob=numbers(rng, BATCH),
            temperature=np.array(fraction(rng)),
        ),
        [
            Mistake("return ", "return -", "that is the objective. The loss is minus that."),
            Mistake("(temperature", "(-temperature", "that punishes entropy: add α log π."),
            Mistake("reduce_min", "reduce_mean", "take the critics' minimum, and not their mean."),
            Mistake(", axis=0", "", "take the minimum over the critics alone, axis 0."),
            Mistake("temperature * log_prob", "log_prob", "weight log π by the temperature."),
        ],
        partial(with_gradients, sources=["q", "log_prob"]),
        trials=3,
    ),
    "temperature_loss": Check(
        lambda rng, _: (
            as_tensors(log_temperature=np.array(-fraction(rng)), log_prob=numbers(rng, BATCH))
            | {"target_entropy": -float(rng.integers(1, 7))}
        ),
        [
            Mistake("return ", "return -", "with this sign, too much entropy raises α further."),
            Mistake("= -tf", "= tf", "the entropy is *minus* the mean log-probability."),
            Mistake("- target_entropy", "+ target_entropy", "subtract the target entropy."),
            Mistake("tf.stop_gradient", "", "a gradient reaches `log_prob`: stop it."),
            Mistake(
                "return log_temperature",
                "return tf.exp(log_temperature)",
                "that is the paper's form, which works too. Ours has log α as its first factor.",
            ),
        ],
        with_constant("log_prob", source="log_temperature"),
        trials=3,
    ),
    "polyak_update": Check(
        _draw_polyak,
        [
            Mistake(
                "(1 - tau) * old + tau * new",
                "tau * old + (1 - tau) * new",
                "τ is the share of the *online* weight.",
            ),
            Mistake("old.assign(", "old = (", "the targets have not changed: use `assign`."),
            Mistake("zip(online, target", "zip(target, online", "it is `target` that moves."),
            Mistake("old.assign(", "old.assign_add(", "that adds the new value to the old one."),
        ],
        _observe_polyak,
        trials=3,
    ),
    "update": Check(
        _draw_update,
        [
            Mistake("(agent.targets,", "(agent.critics,", "`y` comes from the *target* critics."),
            Mistake(
                "sample(batch.next_obs,",
                "sample(batch.obs,",
                "the next action is drawn in the *next* state.",
            ),
            Mistake(
                "batch.obs, action)",
                "batch.obs, batch.action)",
                "the actor's loss needs the values of its *new* actions.",
            ),
            Mistake(
                "batch.obs, action)",
                "batch.obs, tf.stop_gradient(action))",
                "the actor's gradient must pass through the critics: call `q_values` in the tape.",
            ),
            Mistake(
                "agent.critics, batch.obs, action)",
                "agent.targets, batch.obs, action)",
                "the actor learns from the critics, and not from their targets.",
            ),
            Mistake(
                "tf.exp(agent.log_temperature)",
                "agent.log_temperature + 0",
                "α is the `tf.exp` of `agent.log_temperature`.",
            ),
            Mistake(
                "polyak_update(agent.critic_weights, agent.target_weights, config.tau)",
                "pass",
                "the target critics have not moved: step 5 is missing.",
            ),
        ],
        _observe_update,
        trials=2,
        tolerance=1e-3,
    ),
    "sac": Check(
        _draw_loop,
        [
            Mistake(
                "next_obs, terminated)",
                "next_obs, terminated or truncated)",
                "store `terminated` alone: a time limit is not a terminal state.",
            ),
            Mistake("else next_obs", "else obs", "`obs` never moves on to `next_obs`."),
            Mistake("step < config.warm_up", "False", "the warm-up's actions are random."),
            Mistake("step >= config.warm_up and ", "", "make no update during the warm-up."),
            Mistake(
                "updates=config.train_period",
                "updates=1",
                "make `train_period` updates at a time, so that there is one for each step.",
            ),
            Mistake(
                "in steps:",
                "in range(len(steps)):",
                "count by the numbers in `steps`, which start later when a training resumes.",
            ),
        ],
        _observe_loop,
    ),
    "smoothed_action": Check(
        lambda rng, _: (
            as_tensors(action=np.tanh(2 * numbers(rng, 3, 2)).round(2), noise=numbers(rng, 3, 2))
            | {"std": fraction(rng), "limit": fraction(rng)}
        ),
        [
            Mistake(
                "tf.clip_by_value(std * noise,",
                "std * tf.clip_by_value(noise,",
                "scale the noise first, and then clip it.",
            ),
            Mistake("-limit, limit", "-9, 9", "clip the noise to ±`limit`."),
            Mistake("-1, 1", "-9, 9", "the result must be a legal action, from -1 to 1."),
        ],
    ),
    "soft_maximum": Check(
        lambda rng, _: (
            as_tensors(q=numbers(rng, 2, 3) + np.c_[[0, 100]]) | {"temperature": fraction(rng)}
        ),
        [
            Mistake("temperature * ", "", "that is log Z: multiply it by the temperature."),
            Mistake("q / temperature", "q", "divide the values by the temperature."),
            Mistake("reduce_logsumexp", "reduce_max", "that leaves out the policy's entropy."),
            Mistake(
                "tf.reduce_logsumexp(q / temperature, axis=1)",
                "tf.math.log(tf.reduce_sum(tf.exp(q / temperature), axis=1))",
                "a large value overflows: use `tf.reduce_logsumexp`.",
            ),
        ],
        trials=6,
    ),
    "reinforce_actor_loss": Check(
        lambda rng, _: (
            random_tensors(rng, q=(BATCH,), log_prob=(BATCH,), baseline=(BATCH,))
            | {"temperature": fraction(rng)}
        ),
        [
            Mistake("return -", "return ", "that is the objective. The loss is minus that."),
            Mistake("tf.stop_gradient", "", "the advantage is a constant: stop its gradient."),
            Mistake(" - temperature * log_prob", "", "the return includes the entropy term."),
            Mistake(" - baseline)", ")", "subtract the baseline."),
        ],
        with_constant("q", source="log_prob"),
        trials=3,
    ),
}


def _test_return(student: Any, run: Any) -> float:
    worked = answers.lesson_named("08_sac_locomotion").worked
    env = worked.make_env(worked.CHEETAH)
    agent = student.Agent(env, student.CHEETAH_CONFIG, 0)
    student.train(run, "cheetah", 0, agent, env, **worked.UNTIL_IT_RUNS)
    return worked.test_return(agent.act, worked.CHEETAH)


TARGET = Target(
    "eval_return",
    _test_return,
    limit=2000,
    higher_is_better=True,
    exercises=[
        "reparameterise",
        "squashed_log_prob",
        "sample_action",
        "q_values",
        "soft_target",
        "critic_loss",
        "actor_loss",
        "temperature_loss",
        "polyak_update",
        "update",
        "sac",
    ],
)
