"""Checks for the exercises of lesson 02."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.special
import scipy.stats

from course.checks import close, exercise, expect

__all__ = ["categorical", "clipped_log_prob", "explained_variance"]


_close = partial(close, tolerance=1e-3)


def _expect_flat(found: Any, name: str, n: int) -> None:
    shape = tuple(np.shape(found))
    expect(
        shape == (n,),
        f"{name} has shape {shape} for {n} actions. It must be ({n},), or it will broadcast "
        "against the advantages.",
    )


def _expect_gradient(tape: Any, output: Any, source: Any, name: str) -> None:
    import tensorflow as tf

    gradient: Any = tape.gradient(output, source) if tf.is_tensor(output) else None
    expect(gradient is not None, f"no gradient flows through {name}: use TensorFlow, not NumPy.")
    expect(np.isfinite(gradient).all(), f"the gradient of {name} is not finite.")


@exercise
def explained_variance(answer: Callable[..., float]) -> str:
    target = np.array([1.0, 2.0, 4.0, 9.0])
    perfect = answer(target.copy(), target.copy())
    expect(np.shape(perfect) == () and perfect is not None, "return one number.")
    expect(not _close(perfect, 0), "a perfect critic got 0: is that the share left unexplained?")
    expect(_close(perfect, 1), f"a perfect critic should get 1, and got {perfect}.")
    expect(
        _close(answer(target + 3, target), 1),
        "a critic that is off by a constant should get 1: take the variance of the errors, "
        "not their mean square.",
    )
    half = answer(target / 2, target)
    expect(not _close(half, 0), "divide by the variance of the targets, not of the values.")
    expect(not _close(half, 0.5), "compare variances, not standard deviations.")
    expect(_close(half, 0.75), f"values of half the targets should get 0.75, and got {half}.")
    expect(_close(answer(-target, target), -3), "a critic can be worse than none: don't clip at 0.")
    with np.errstate(divide="ignore", invalid="ignore"):
        expect(np.isnan(answer(target, np.ones(4))), "targets that don't vary should give NaN.")
    return "a critic's quality, on a scale that the rewards don't change."


@exercise
def categorical(answer: Callable[..., Any]) -> str:
    import tensorflow as tf

    logits, action = tf.Variable([[0.0, 1.0, 2.0], [3.0, -1.0, 0.5]]), tf.constant([2, 1])
    with tf.GradientTape(persistent=True) as tape:
        both = answer(tf.identity(logits), action)
    expect(isinstance(both, tuple | list) and len(both) == 2, "return log_prob and entropy.")
    log_prob, entropy = both
    _expect_flat(log_prob, "log_prob", 2)
    _expect_flat(entropy, "entropy", 2)
    probs = scipy.special.softmax(logits.numpy(), axis=1)
    taken, wanted_entropy = probs[[0, 1], [2, 1]], scipy.stats.entropy(probs, axis=1)
    expect(not _close(log_prob, taken), "that is the probability; return its logarithm.")
    expect(not _close(log_prob, -np.log(taken)), "log_prob has the wrong sign: it is at most 0.")
    expect(
        _close(log_prob, np.log(taken)),
        "log_prob is wrong: is each row normalised over its actions before one is picked?",
    )
    expect(not _close(entropy, -wanted_entropy), "the entropy has the wrong sign.")
    expect(_close(entropy, wanted_entropy), "the entropy is wrong: sum -p log p over each row.")
    _expect_gradient(tape, log_prob, logits, "log_prob")
    _expect_gradient(tape, entropy, logits, "entropy")
    expect(
        _close(answer(tf.constant([[1000.0, 0.0]]), tf.constant([1])), [[-1000], [0]]),
        "a logit of 1,000 breaks it: softmax rounds to 0, and log(0) is -inf. Try log_softmax.",
    )
    return "with this, the same A2C can choose among discrete actions."


@exercise
def clipped_log_prob(answer: Callable[..., Any]) -> str:
    import tensorflow as tf

    action = np.array([0.5, -1.0, -2.0, -2.0, 2.0, 2.0], np.float32)
    mean = np.array([0.0, 1.0, -1.5, 0.5, 1.5, -1.9], np.float32)
    variance = np.array([0.25, 4.0, 0.5, 2.0, 3.0, 0.25], np.float32)
    learned = tf.Variable(mean[:, None])
    with tf.GradientTape() as tape:
        output = answer(
            tf.constant(action[:, None]), tf.identity(learned), tf.constant(variance[:, None])
        )
    _expect_flat(output, "the result", 6)
    found, normal = np.asarray(output), scipy.stats.norm(mean, np.sqrt(variance))
    density, below, above = normal.logpdf(action), normal.logcdf(action), normal.logsf(action)
    expect(
        not _close(found[:2], scipy.stats.norm(mean, variance).logpdf(action)[:2]),
        "the variance is used as a standard deviation: take its square root.",
    )
    expect(_close(found[:2], density[:2]), "between the limits it is the Gaussian's log-density.")
    expect(
        not _close(found[2:4], density[2:4]) and not _close(found[4:], density[4:]),
        "an action at a limit got the density, not the tail: is it <= and >=, not < and >?",
    )
    expect(_close(found[2:4], below[2:4]), "at -2 it is the log of the probability below -2.")
    expect(_close(found[4], above[4]), "at 2 it is the log of the probability above 2.")
    expect(
        _close(found[5], above[5]),
        "far out in the tail, 1 - cdf rounds to 0. Use the log of the survival function.",
    )
    _expect_gradient(tape, output, learned, "the result")
    return "with this log-probability, storing the clipped action is no longer a bug."
