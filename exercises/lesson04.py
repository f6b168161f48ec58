"""Checks for the workbook of lesson 04."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.random import Generator

from course.checks import answers
from course.checks.comparing import Check, Inputs, Mistake, Observed, Target, call
from course.checks.verdicts import expect

from .inputs import expect_repeatable, fraction, numbers
from .tensors import as_tensors, flat_weights, in_graph, with_gradients

TIME, ENVS = 3, 2


class Drifting:
    """A vector environment whose observations follow the actions, with same-step autoreset."""

    def __init__(self, rng: Generator) -> None:
        self._rng, self.obs = np.random.default_rng(rng.integers(2**30)), numbers(rng, ENVS, 1)
        self._steps = 0

    def reset(self, **_: Any) -> None:
        expect(False, "don't reset the environments: go on from `obs`.")

    def step(self, action: np.ndarray) -> tuple:
        self._steps += 1
        expect(self._steps < 1000, "the loop does not stop.")
        terminated, truncated = self._rng.random((2, ENVS)) < 0.25
        ended, reached = terminated | truncated, self.obs + 1 + np.reshape(action, (ENVS, 1))
        self.obs = np.where(ended[:, None], numbers(self._rng, ENVS, 1), reached)
        final = np.full(ENVS, None)  # as in Gymnasium, only the rows that ended are filled
        for i in np.flatnonzero(ended):
            final[i] = reached[i]
        info = {"final_obs": final, "_final_obs": ended} if ended.any() else {}
        return self.obs.copy(), numbers(self._rng, ENVS), terminated, truncated, info


def _act(obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (10 * obs[:, 0]).astype(np.int64) % 3, -abs(obs[:, 0])


def _draw_collect(rng: Generator, _: Any) -> Inputs:
    envs = Drifting(rng)
    return {"act": _act, "envs": envs, "obs": envs.obs.copy(), "steps": TIME}


def _rollout(rng: Generator, lesson: Any) -> Any:
    return lesson.collect(*_draw_collect(rng, lesson).values())


def _draw_ratio(rng: Generator, _: Any) -> Inputs:
    old = -abs(numbers(rng, 3)) - [0, 0, 200]
    return as_tensors(log_prob=old + numbers(rng, 3) / 2, old_log_prob=old)


def _ratios(rng: Generator) -> np.ndarray:
    """On both sides of 1, and never at the edge of a clip, where gradients may differ."""
    return rng.permutation([0.5, 0.75, 0.95, 1.05, 1.25, 1.6]) + rng.integers(-2, 3, 6) / 100


def _draw_clip(rng: Generator) -> dict[str, float]:
    return {"clip": float(rng.choice([0.1, 0.2, 0.3]))}


def _observe_diagnostics(diagnostics: Callable, inputs: Inputs) -> Observed:
    names = "the KL", "the clip fraction", "the explained variance"
    observed = dict(zip(names, diagnostics(*inputs.values()), strict=True))
    in_graph(diagnostics, inputs)
    return observed


def _draw_update(rng: Generator, lesson: Any) -> Inputs:
    obs = tf.keras.Input([2])
    network = tf.keras.Model(obs, [tf.keras.layers.Dense(size)(obs) for size in (3, 2)])
    network.set_weights([numbers(rng, *array.shape) for array in network.get_weights()])
    config = lesson.Config(entropy_weight=fraction(rng), normalise_obs=False, **_draw_clip(rng))
    optimizer = tf.keras.optimizers.SGD(jit_compile=False, learning_rate=0.5)
    agent = lesson.PPO(lambda: network, lesson.Categorical, config, optimizer)
    data = as_tensors(obs=numbers(rng, 6, 2), advantage=numbers(rng, 6), target=numbers(rng, 6, 2))
    action = tf.constant(rng.integers(3, size=6))
    log_prob = agent.forward(data["obs"])[0].log_prob(action) - np.log(_ratios(rng))
    return {"agent": agent, "batch": lesson.Batch(action=action, log_prob=log_prob, **data)}


def _observe_update(update: Callable, inputs: Inputs) -> Observed:
    names = "policy loss", "value loss", "entropy", "KL", "clip fraction", "explained variance"
    metrics = update(*inputs.values())
    observed = {f"the {name}": each for name, each in zip(names, metrics, strict=True)}
    observed["the vector of weights after the step"] = flat_weights(inputs["agent"].network)
    in_graph(update, inputs)
    return observed


def _draw_epoch(rng: Generator, lesson: Any) -> Inputs:
    row = np.arange(rng.integers(40, 50))
    batch = lesson.Batch(np.c_[row, -row], row, -1.0 * row, 2.0 * row, 3.0 * row[:, None])
    return {"batch": batch, "size": int(rng.integers(3, 6)), "rng": rng}


def _observe_epoch(minibatches: Callable, inputs: Inputs) -> Observed:
    batch, size, rng = inputs.values()
    epoch, following = minibatches(batch, size, rng), minibatches(batch, size, rng)
    expect_repeatable(lambda rng: minibatches(batch, size, rng).action, "another order")
    rows = epoch.action
    return {
        "whether all the fields have one order": all(
            np.array_equal(field[rows], shuffled)
            for field, shuffled in zip(batch, epoch, strict=True)
        ),
        "whether no row comes twice": len(np.unique(rows)) == rows.size,
        "whether rows change their neighbours": np.mean(np.diff(np.sort(rows)) == 1) < 0.8,
        "whether the next call has another order": not np.array_equal(rows, following.action),
    }


def _draw_learn(rng: Generator, lesson: Any) -> Inputs:
    rollout = lesson.collect(_act, envs := Drifting(rng), envs.obs, 8)
    config = lesson.Config(epochs=3, minibatch_size=4, normalise_advantages=rng.random() < 0.5)
    data = {"advantage": 1 + 2 * numbers(rng, 8, ENVS), "target": numbers(rng, 8, ENVS, 1)}
    return {"agent": SimpleNamespace(config=config, rng=rng), "rollout": rollout, **data}


def _observe_learn(learn: Callable, inputs: Inputs) -> Observed:
    epochs = []

    def train_on(epoch: Any) -> np.ndarray:
        expect(np.ndim(epoch.action) == 2, "give `train_on` the whole result of `minibatches`.")
        epochs.append(epoch)
        return np.full((len(epoch.action), 6), float(len(epochs)))

    inputs["agent"].train_on = train_on
    observed = call(learn, inputs)
    for name in epochs[0]._fields if epochs else ():
        observed[f"the sorted `{name}` of an epoch"] = np.sort(getattr(epochs[-1], name), axis=None)
    observed["the number of different orders"] = len({each.target.tobytes() for each in epochs})
    return observed


def _draw_loop(rng: Generator, lesson: Any) -> Inputs:
    config = lesson.Config(ENVS, TIME, epochs=1, minibatch_size=TIME * ENVS)
    agent = SimpleNamespace(
        config=config, rng=rng, act=_act, optimizer=SimpleNamespace(learning_rate=0)
    )
    envs, rates = Drifting(rng), [fraction(rng) for _ in range(3)]
    return {"agent": agent, "envs": envs, "obs": envs.obs.copy(), "learning_rates": rates}


def _observe_loop(run_ppo: Callable, inputs: Inputs) -> Observed:
    agent, envs, obs, learning_rates = inputs.values()
    rates, before = [], []
    shown: list[np.ndarray] = []
    reported: list[list[float]] = []

    def train_on(epoch: Any) -> np.ndarray:
        rates.append(agent.optimizer.learning_rate)
        before.append(len(shown))
        return np.full((1, 6), epoch.target.sum())

    def callback(rollout: Any, log: np.ndarray) -> None:
        expect(len(shown) > len(reported), "update the normaliser, and then call `callback`.")
        reported.append([*rollout.obs[0, :, 0], np.mean(log)])

    agent.train_on, agent.update_normaliser = train_on, shown.append
    agent.advantages = lambda rollout: (rollout.reward, rollout.next_obs)
    run_ppo(agent, envs, obs, iter(learning_rates), callback)
    return {
        "the learning rate of each rollout": rates,
        "the number of the normaliser's updates before each `learn`": before,
        "what `callback` got (each rollout's first observations, and its log)": reported,
        "what the normaliser was shown": shown,
    }


def _draw_rnd(rng: Generator, _: Any) -> Inputs:
    first, second = (tf.constant(numbers(rng, 2, 4), tf.float32) for _ in range(2))
    return {
        "predictor": lambda x: x @ first,
        "target": lambda x: x @ second,
        "normaliser": lambda obs: (obs - 1) / 2,
        **as_tensors(obs=numbers(rng, 3, 2)),
    }


def _draw_advantages(rng: Generator, lesson: Any) -> Inputs:
    discounts = {name: fraction(rng) for name in ("gamma", "gae_lambda", "bonus_gamma")}
    return {
        "rollout": _rollout(rng, lesson),
        "bonus": abs(numbers(rng, TIME, ENVS)),
        "values": lambda obs: obs[:, :, [0, 0]] * [1, -2],
        "config": lesson.BonusConfig(**discounts, reward_scale=1 / 20),
    }


def _draw_tensors(*names: str, shape: tuple[int, ...]) -> Callable:
    return lambda rng, _: as_tensors(**{name: numbers(rng, *shape) for name in names})


CHECKS = {
    "collect": Check(
        _draw_collect,
        [
            Mistake(
                "append((obs,",
                "append((new_obs,",
                "store the observation that the action was chosen for.",
            ),
            Mistake(
                'next_obs[i] = info["final_obs"][i]',
                "pass",
                'where an episode ended, `next_obs` is `info["final_obs"][i]`.',
            ),
            Mistake(
                "terminated | truncated",
                "terminated",
                "a truncated episode has a final observation too.",
            ),
            Mistake(
                "new_obs.copy()",
                "new_obs",
                "the next step must start from the *new* episode: change a copy of `new_obs`.",
            ),
            Mistake("obs = new_obs\n", "pass\n", "`obs` never moves on to `new_obs`."),
        ],
    ),
    "probability_ratio": Check(
        _draw_ratio,
        [
            Mistake(
                "log_prob - old_log_prob",
                "old_log_prob - log_prob",
                "the ratio is the new probability over the old.",
            ),
            Mistake("tf.exp(", "(", "that is the ratio's logarithm."),
            Mistake(
                "tf.exp(log_prob - old_log_prob)",
                "log_prob / old_log_prob",
                "the inputs are logarithms: subtract them.",
            ),
            Mistake(
                "log_prob - old_log_prob",
                "log_prob) / tf.exp(old_log_prob",
                "a very small probability rounds to 0: subtract before `tf.exp`.",
            ),
        ],
        partial(with_gradients, sources=["log_prob"]),
        trials=4,
        tolerance=1e-3,
    ),
    "clipped_objective": Check(
        lambda rng, _: as_tensors(ratio=_ratios(rng), advantage=numbers(rng, 6)) | _draw_clip(rng),
        [
            Mistake(
                "tf.minimum",
                "tf.maximum",
                "take the minimum: this is an objective, and not a loss.",
            ),
            Mistake(
                "return tf", "return -tf", "return the objective itself. `update` changes its sign."
            ),
            Mistake(
                "tf.minimum(ratio * advantage, clipped * advantage)",
                "clipped * advantage",
                "without the minimum, a change in the wrong direction is never undone.",
            ),
            Mistake(
                "tf.minimum(ratio * advantage, clipped * advantage)",
                "tf.minimum(ratio, clipped) * advantage",
                "multiply before the minimum: a negative advantage reverses the order.",
            ),
        ],
        partial(with_gradients, sources=["ratio"]),
        trials=6,
    ),
    "value_loss": Check(
        _draw_tensors("value", "target", shape=(2, 3)),
        [
            Mistake(
                "tf.reduce_sum",
                "tf.reduce_mean",
                "sum over the heads, and average over the batch alone.",
            ),
            Mistake("tf.reduce_mean", "tf.reduce_sum", "average over the batch."),
            Mistake("return ", "return 0.5 * ", "the weight of 0.5 comes later, in `update`."),
            Mistake("(target - value) ** 2", "abs(target - value)", "square the error."),
        ],
        partial(with_gradients, sources=["value"]),
        trials=4,
    ),
    "diagnostics": Check(
        lambda rng, _: (
            as_tensors(ratio=_ratios(rng), value=numbers(rng, 6), target=numbers(rng, 6))
            | _draw_clip(rng)
        ),
        [
            Mistake("ratio - 1 - tf", "-tf", "that estimate of the KL can be negative: add ρ - 1."),
            Mistake("tf.abs(ratio - 1)", "(ratio - 1)", "count the ratios below 1 - ε too."),
            Mistake(
                "1 - unexplained", "unexplained", "that is the *unexplained* share: take it from 1."
            ),
            Mistake(
                "tf.math.reduce_variance(target - value)",
                "tf.reduce_mean((target - value) ** 2)",
                "use the errors' variance, and not their mean square.",
            ),
        ],
        _observe_diagnostics,
        trials=4,
    ),
    "update": Check(
        _draw_update,
        [
            Mistake(
                "policy_loss = -",
                "policy_loss = ",
                "the policy loss is *minus* the mean objective.",
            ),
            Mistake(
                "- config.entropy_weight",
                "+ config.entropy_weight",
                "the entropy is a bonus: subtract it from the loss.",
            ),
            Mistake("0.5 * critic_loss", "critic_loss", "the value loss has the weight 0.5."),
            Mistake(
                "agent.optimizer.minimize(loss, agent.network.trainable_variables, tape=tape)",
                "pass",
                "the weights have not changed: take the step.",
            ),
        ],
        _observe_update,
        trials=2,
    ),
    "minibatches": Check(
        _draw_epoch,
        [
            Mistake("rng.permutation", "np.arange", "the rows are not shuffled."),
            Mistake(
                "rng.permutation(len(batch.obs))",
                "rng.integers(len(batch.obs), size=99)",
                "a row comes twice: draw a permutation.",
            ),
            Mistake(
                "field[rows]",
                "rng.permutation(field)[rows]",
                "each field has its own order, so actions no longer match their observations.",
            ),
            Mistake(
                "rng.permutation",
                "np.random.default_rng(0).permutation",
                "every epoch has the same order: draw from `rng`.",
            ),
        ],
        _observe_epoch,
        trials=4,
    ),
    "learn": Check(
        _draw_learn,
        [
            Mistake(
                "if config.normalise_advantages",
                "if True",
                "normalise only if `config.normalise_advantages`.",
            ),
            Mistake(
                "if config.normalise_advantages", "if False", "the advantages are not normalised."
            ),
            Mistake(
                "agent.rng))",
                "np.random.default_rng(0)))",
                "every epoch has the same order: call `minibatches` with `agent.rng` in each.",
            ),
            Mistake(
                "rollout.obs,", "rollout.next_obs,", "the actions were chosen for `rollout.obs`."
            ),
        ],
        _observe_learn,
        trials=16,
    ),
    "merge_moments": Check(
        lambda rng, _: {
            "count": float(rng.integers(1, 9)),
            "mean": numbers(rng, 2),
            "variance": abs(numbers(rng, 2)),
            "batch": numbers(rng, 3, 2),
        },
        [
            Mistake("within + between", "within", "add the variance between the two means."),
            Mistake(
                "batch.var(axis=0)",
                "batch.std(axis=0)",
                "use the batch's variance, and not its standard deviation.",
            ),
            Mistake(
                "batch.var(axis=0)",
                "batch.var(axis=0, ddof=1)",
                "the batch's variance divides by n, and not by n - 1.",
            ),
            Mistake("axis=0", "", "each feature has its own moments: reduce over axis 0 alone."),
            Mistake("total**2", "total", "the last term divides by the *square* of the new count."),
        ],
    ),
    "run_ppo": Check(
        _draw_loop,
        [
            Mistake(
                "obs = rollout.last_obs",
                "pass",
                "each rollout must start from the last one's `last_obs`.",
            ),
            Mistake(
                "agent.optimizer.learning_rate = learning_rate",
                "pass",
                "set the optimiser's learning rate for each rollout.",
            ),
            Mistake(
                "log = learn(agent, rollout, advantage, target)\n"
                "        agent.update_normaliser(rollout.obs)",
                "agent.update_normaliser(rollout.obs)\n"
                "        log = learn(agent, rollout, advantage, target)",
                "update the normaliser *after* learning, or the first ratios are not 1.",
            ),
        ],
        _observe_loop,
        trials=4,
    ),
    "rnd_bonus": Check(
        _draw_rnd,
        [
            Mistake("x = normaliser(obs)", "x = obs", "normalise the observations first."),
            Mistake("target(x)", "target(obs)", "the target gets the normalised observations too."),
            Mistake("tf.reduce_sum", "tf.reduce_mean", "sum over the features."),
            Mistake("axis=1)", "axis=1) ** 0.5", "the bonus is the *squared* norm."),
        ],
        partial(with_gradients, sources=["obs"]),
        trials=4,
        tolerance=1e-3,
    ),
    "two_advantages": Check(
        _draw_advantages,
        [
            Mistake(
                "np.zeros(delta.shape, bool)",
                "rollout.terminated | rollout.truncated",
                "the intrinsic advantage does not stop at an episode's end.",
            ),
            Mistake(
                "* value[1:]",
                "* values(rollout.next_obs)[..., 1]",
                "after an ending, the intrinsic return goes on from the *new* episode: "
                "`next_obs` is the wrong observation.",
            ),
            Mistake(
                "config.bonus_gamma",
                "config.gamma",
                "the intrinsic return has its own discount factor, `bonus_gamma`.",
            ),
            Mistake("]))[..., 1]", "]))[..., 0]", "the intrinsic value is head 1."),
            Mistake(
                "[extrinsic, intrinsic]",
                "[extrinsic, config.bonus_weight * intrinsic]",
                "leave the weight out: the agent applies it.",
            ),
        ],
    ),
    "exact_kl": Check(
        lambda rng, _: as_tensors(
            **{name: numbers(rng, 2, 3) * [[1], [200]] for name in ("old_logits", "logits")}
        ),
        [
            Mistake(
                "tf.exp(old) * (old - new)",
                "tf.exp(new) * (new - old)",
                "the two policies are swapped: weight by the old one.",
            ),
            Mistake("(old - new)", "(new - old)", "the sign is wrong: a KL is never negative."),
            Mistake("reduce_sum", "reduce_mean", "sum over the actions."),
            Mistake(
                "(old - new)",
                "tf.math.log(tf.exp(old) / tf.exp(new))",
                "large logits break it: subtract log-probabilities.",
            ),
        ],
        trials=8,
        tolerance=1e-3,
    ),
    "clipped_value_loss": Check(
        lambda rng, _: (
            _draw_tensors("value", "old_value", "target", shape=(4,))(rng, _) | _draw_clip(rng)
        ),
        [
            Mistake("tf.maximum", "tf.minimum", "take the larger of the two errors."),
            Mistake(
                "old_value + tf.clip", "tf.clip", "add the old value back to the clipped change."
            ),
            Mistake("tf.reduce_mean", "tf.reduce_sum", "average over the batch."),
        ],
    ),
    "gaussian_log_prob": Check(
        _draw_tensors("mean", "log_std", "action", shape=(3, 2)),
        [
            Mistake("reduce_sum", "reduce_mean", "sum the dimensions' log-densities."),
            Mistake(" - log_std", "", "the term -log σ is missing."),
            Mistake(
                "/ tf.exp(log_std)",
                "/ tf.exp(log_std / 2)",
                "`log_std` is the logarithm of σ, and not of the variance.",
            ),
        ],
        partial(with_gradients, sources=["mean", "log_std"]),
        trials=4,
        tolerance=1e-3,
    ),
}


def _test_return(student: Any, run: Any) -> float:
    worked = answers.lesson_named("04_ppo_rnd").worked
    config = student.Config(**asdict(worked.LANDER))
    agent = student.PPO(lambda: student.mlp(8, 4), student.Categorical, config)
    envs = worked.landers(agent.config.num_envs)
    student.train(run, "lander", 0, agent, envs, worked.LANDER_STEPS, is_solved=worked.lands_well)
    return worked.test_return(agent, worked.landers(100))


TARGET = Target(
    "lander_return",
    _test_return,
    limit=200,
    higher_is_better=True,
    exercises=[
        "collect",
        "probability_ratio",
        "clipped_objective",
        "value_loss",
        "diagnostics",
        "update",
        "minibatches",
        "learn",
        "merge_moments",
        "run_ppo",
    ],
)
