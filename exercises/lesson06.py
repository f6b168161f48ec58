"""Checks for the workbook of lesson 06."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.random import Generator

from course.checks import answers
from course.checks.comparing import Check, Inputs, Mistake, Observed, Target, call

from .inputs import allowed_actions, fraction, masks, numbers
from .tensors import as_tensors, called_and_traced, with_gradients


class Weights:
    def __init__(self, value: float) -> None:
        self.value = value

    def get_weights(self) -> list[float]:
        return [self.value]

    def set_weights(self, weights: list[float]) -> None:
        (self.value,) = weights


def _draw_loop(rng: Generator, _: Any) -> Inputs:
    learner = SimpleNamespace(online=Weights(rng.random()), target=Weights(0))

    def update(batch: float) -> float:
        learner.online.value += batch + learner.target.value / 2
        return learner.online.value

    learner.update = update
    return {"learner": learner, "sample": rng.random, "period": int(rng.integers(2, 5))}


def _observe_loop(loop: Callable, inputs: Inputs) -> Observed:
    losses: list[float] = []
    loop(inputs["learner"], inputs["sample"], iter([None] * 3), inputs["period"], losses.append)
    return {"the list of losses that the callback got": losses}


def _draw_choices(name: str, rng: Generator, _: Any = None) -> Inputs:
    mask = masks(rng, 2, 2, 4, allowed=3)
    action = allowed_actions(rng, mask)
    chosen = {"mask": tf.constant(mask), "action": tf.constant(action)}
    return as_tensors(**{name: numbers(rng, 2, 2, 4)}) | chosen


def _draw_filter(rng: Generator, _: Any) -> Inputs:
    probability = as_tensors(probability=rng.dirichlet(np.ones(4), (2, 2)))
    return probability | {"tau": float(rng.choice([0.1, 0.3, 0.6, 1]))}


def _draw_arrays(rng: Generator, _: Any = None) -> Inputs:
    ratio = rng.integers(1, 21, (3, 2)) / 10
    return {"ratio": ratio} | {name: numbers(rng, 3, 2) for name in ("reward", "q", "v")}


def _draw_steps(rng: Generator, lesson: Any) -> Inputs:
    return {"steps": lesson.Steps(**_draw_arrays(rng))}


def _observe_estimate(estimator: Callable, inputs: Inputs) -> Observed:
    return call(estimator, inputs) | {"`steps` after the call": np.array(inputs["steps"])}


def _estimator(*mistakes: Mistake) -> Check:
    return Check(_draw_steps, mistakes, _observe_estimate)


def _draw_propensity(rng: Generator, _: Any) -> Inputs:
    mask = masks(rng, 4, 4)
    action = allowed_actions(rng, mask)
    return {"q": rng.normal(size=(4, 4)), "mask": mask, "action": action, "epsilon": fraction(rng)}


def _draw_weighted(rng: Generator, _: Any) -> Inputs:
    revenue = numbers(rng, 3) + rng.choice([0, 200])
    arrays = as_tensors(log_prob=-abs(numbers(rng, 3, 3)), revenue=revenue)
    return arrays | {"temperature": fraction(rng)}


CHECKS = {
    "offline_loop": Check(
        _draw_loop,
        [
            Mistake(
                "learner.target.set_weights(learner.online.get_weights())",
                "pass",
                "copy the weights into the target network at the start of each round.",
            ),
            Mistake(
                "learner.target.set_weights(learner.online.get_weights())",
                "learner.online.set_weights(learner.target.get_weights())",
                "the copy goes from the online network to the target network.",
            ),
            Mistake(
                "for _ in range(period):\n            loss = learner.update(sample())",
                "for batch in [sample()] * period:\n            loss = learner.update(batch)",
                "draw a new batch for each update.",
            ),
            Mistake("  callback(loss)", "      callback(loss)", "call `callback` once a round."),
        ],
        _observe_loop,
        trials=4,
    ),
    "behaviour_cloning_loss": Check(
        partial(_draw_choices, "logits"),
        [
            Mistake("masked(logits, mask)", "logits", "the softmax is over the allowed items."),
            Mistake("return -", "return ", "the sign is wrong: a loss is minimised."),
            Mistake("reduce_mean", "reduce_sum", "take the mean over the pages and the slots."),
            Mistake("log_softmax", "softmax", "the loss uses the *logarithm* of the probability."),
        ],
        partial(with_gradients, sources=["logits"]),
        trials=4,
    ),
    "bcq_filter": Check(
        _draw_filter,
        [
            Mistake(
                "tau * tf.reduce_max", "tau * tf.reduce_sum", "compare with the *likeliest* item."
            ),
            Mistake("axis=-1, ", "", "each step has its own maximum, over the last axis."),
            Mistake(">= tau", "> tau", "use >=, so that the likeliest item passes at τ = 1."),
        ],
        called_and_traced,
        trials=16,
    ),
    "conservative_penalty": Check(
        lambda rng, _: _draw_choices("q", rng) | {"temperature": float(rng.choice([0.01, 0.5, 2]))},
        [
            Mistake(
                "masked(q / temperature, mask)", "q / temperature", "sum over the allowed items."
            ),
            Mistake(
                "tf.reduce_logsumexp(masked(q / temperature, mask), axis=-1)",
                "tf.math.log(tf.reduce_sum(tf.exp(masked(q / temperature, mask)), axis=-1))",
                "the exponential overflows: use `tf.reduce_logsumexp`.",
            ),
            Mistake("temperature * ", "", "multiply the logarithm by the temperature."),
            Mistake(
                "soft_maximum - taken(q, action)",
                "taken(q, action) - soft_maximum",
                "the sign is wrong: the penalty is never negative.",
            ),
            Mistake("reduce_mean", "reduce_sum", "take the mean over the pages and the slots."),
        ],
        partial(with_gradients, sources=["q"]),
        trials=16,
        tolerance=1e-3,
    ),
    "importance_sampling": _estimator(
        Mistake("ratio.prod", "ratio.sum", "an episode's weight is the *product* of its ratios."),
        Mistake("np.mean", "np.sum", "divide by the number of episodes."),
        Mistake("reward.sum", "reward.mean", "the return is the *sum* of the rewards."),
    ),
    "weighted_importance_sampling": _estimator(
        Mistake("/ np.sum(weight)", "/ len(weight)", "divide by the sum of the weights."),
        Mistake("/ np.sum(weight)", "/ np.mean(weight)", "divide a sum by a sum."),
        Mistake("ratio.prod", "ratio.sum", "an episode's weight is the *product* of its ratios."),
    ),
    "stepwise_wis": _estimator(
        Mistake(".cumprod(axis=1)", "", "a reward needs the earlier steps' ratios too."),
        Mistake("cumprod(axis=1)", "cumprod(axis=0)", "the product runs along the steps, axis 1."),
        Mistake("weight.sum(axis=0)", "weight.sum()", "normalise each step by itself."),
        Mistake("cumprod(axis=1)", "prod(1, keepdims=True)", "that is WIS: use running products."),
    ),
    "direct_method": _estimator(
        Mistake("steps.v[:, 0]", "steps.v", "use each episode's first observation alone."),
        Mistake("steps.v[:, 0]", "steps.q[:, 0]", "`q` is for μ's action, and `v` for π's."),
        Mistake("steps.v[:, 0]", "steps.v[0]", "the axes are [episode, step]."),
    ),
    "doubly_robust": _estimator(
        Mistake("reversed(", "list(", "the recursion runs backwards, from the last step."),
        Mistake(" + estimate - ", " - ", "the bracket includes the next step's D."),
        Mistake(" - steps.q[:, t]", " - steps.v[:, t]", "the bracket subtracts Q, and not V."),
        Mistake(
            "steps.ratio[:, t]",
            "steps.ratio.cumprod(axis=1)[:, t]",
            "use this step's ratio alone: the recursion builds the product.",
        ),
    ),
    "effective_sample_size": Check(
        lambda rng, _: {"weight": rng.integers(1, 30, 4) / 10},
        [
            Mistake("np.sum(weight) ** 2", "np.sum(weight)", "square the sum of the weights."),
            Mistake("np.sum", "np.mean", "use sums: the ESS is a number of episodes."),
            Mistake("np.sum(weight**2)", "np.sum(weight)", "divide by the sum of the *squares*."),
        ],
    ),
    "per_decision_is": Check(
        lambda rng, _: dict([*_draw_arrays(rng).items()][:2]) | {"gamma": fraction(rng)},
        [
            Mistake(".cumprod(axis=1)", "", "a reward needs the earlier steps' ratios too."),
            Mistake(
                "cumprod(axis=1)", "prod(1, keepdims=True)", "leave out the later steps' ratios."
            ),
            Mistake(" * discount", " * discount * gamma", "the first reward is not discounted."),
        ],
    ),
    "greedy_propensity": Check(
        _draw_propensity,
        [
            Mistake(
                "+ epsilon /", "+ (action != best) * epsilon /", "it can explore the best item too."
            ),
            Mistake(
                "mask.sum(axis=1)", "mask.shape[1]", "it explores among the allowed items alone."
            ),
            Mistake("np.where(mask, q, -np.inf)", "q", "mask before the argmax."),
        ],
    ),
    "weighted_cloning": Check(
        _draw_weighted,
        [
            Mistake("-tf.reduce_sum", "tf.reduce_sum", "the sign is wrong: a loss is minimised."),
            Mistake("axis=1", "axis=0", "the weights belong to the pages, and not to the slots."),
            Mistake("revenue / temperature", "revenue", "divide the revenue by the temperature."),
            Mistake(
                "tf.nn.softmax(revenue / temperature)",
                "(e := tf.exp(revenue / temperature)) / tf.reduce_sum(e)",
                "the exponential overflows: use `tf.nn.softmax`.",
            ),
        ],
        partial(with_gradients, sources=["log_prob"]),
        trials=8,
        tolerance=1e-3,
    ),
    "weighted_dr": Check(
        _draw_arrays,
        [
            Mistake(
                "weight.sum(axis=0)", "len(ratio)", "normalise each step's weights to sum to 1."
            ),
            Mistake("weight[:, :-1]", "weight[:, 1:]", "V takes the weight of the step before."),
            Mistake("reward - q", "reward + q", "Q is subtracted."),
        ],
    ),
}


def _gain_over_fixed_page(student: Any, run: Any) -> float:
    """The mean of the student's BCQ and CQL, on the true customers."""
    worked = answers.lesson_named("06_rl4rs_offline").worked
    _, train, test = worked.logged_pages(40_000, seed=0)
    behaviour = student.fit(run, "cloning", 0, student.Learner(student.cloning_loss, train, 1_500))
    methods, revenues = student.methods(student.sampling(behaviour), *CQL), []
    for name in ("BCQ", "CQL"):
        loss, allowed = methods[name]
        network = student.fit(run, name, 0, student.Learner(loss, train, 1_000))
        revenues.append(worked.true_revenue(student.greedy(network, allowed), test))
    return sum(revenues) / 2 / worked.fixed_revenue(worked.best_sellers(train), test)


CQL = 0.01, 0.1  # α and T, as FQE chose them on this log in the stored run
TARGET = Target(
    "the mean true revenue of BCQ and CQL / fixed_slate_revenue",
    _gain_over_fixed_page,
    limit=1.05,
    higher_is_better=True,
    exercises=["offline_loop", "behaviour_cloning_loss", "bcq_filter", "conservative_penalty"],
)
