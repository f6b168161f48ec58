"""Checks for the exercises of lesson 05."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.special

from course.checks import close, exercise, expect

__all__ = ["dqn_target", "proven_items", "reinforce_loss"]


@exercise
def proven_items(answer: Callable[..., Any]) -> str:
    shown = np.tile(np.arange(1, 10), (3, 1))
    bought = np.zeros_like(shown)
    bought[:, 0], bought[:2, 1], bought[:1, 2] = 1, 1, 1  # items 1, 2 and 3 sell 3, 2 and 1 times
    found = np.asarray(answer(shown, bought, 2))
    expect(
        found.shape == (284,),
        f"the result has shape {found.shape}. It needs an entry for each of the 284 ids, "
        "even those that never sold.",
    )
    expect(found.dtype == bool, "return True or False for each item, not its count.")
    expect(not found[4:10].any(), "items that were shown and never bought pass: count sales.")
    expect(not found[0], "id 0 passes: do the unsold slots count as sales of item 0?")
    expect(found[1], "item 1 sold three times and is refused: is every page counted?")
    expect(found[2], "an item that sold exactly `least` times should pass: use >=.")
    expect(found.sum() == 2, "only items 1 and 2 sold twice or more.")
    return "a mask can also keep an agent to what the logs can vouch for."


@exercise
def reinforce_loss(answer: Callable[..., Any]) -> str:
    import tensorflow as tf

    rng = np.random.default_rng(0)
    logits = tf.Variable(rng.normal(size=(2, 3, 4)), dtype=tf.float32)
    action, revenue = np.array([[0, 1, 2], [3, 3, 1]]), np.array([1, 2, 6], np.float32)
    mask = np.ones((2, 3, 4), bool)
    mask[0, :, 3] = mask[1, :, 0] = False
    with tf.GradientTape() as tape:
        loss = answer(tf.identity(logits), *map(tf.constant, (mask, action, revenue)))
    expect(loss is not None and np.shape(loss) == (), "return one number: the mean over all steps.")

    def reference(scores: np.ndarray, weight: np.ndarray) -> float:
        log_pi = scipy.special.log_softmax(scores, axis=2)
        return -(np.take_along_axis(log_pi, action[..., None], 2)[..., 0] * weight).mean()

    plain, advantage = logits.numpy(), revenue - revenue.mean()
    allowed = np.where(mask, plain, -np.inf)
    wanted = reference(allowed, advantage)
    expect(np.isfinite(loss), "the loss is not finite: -inf × 0 is NaN, so mask with -1e9.")
    for wrong, mistake in [
        (-wanted, "the sign is wrong: optimisers descend."),
        (6 * wanted, "take the mean over the steps, not the sum."),
        (reference(plain, advantage), "the mask must be applied before the softmax."),
        (reference(plain * mask, advantage), "a logit of 0 is not a probability of 0: use -1e9."),
        (reference(allowed, revenue), "subtract the baseline, the mean revenue."),
    ]:
        expect(not close(loss, wrong), mistake)
    expect(close(loss, wanted), f"the loss should be {wanted:.4f}, and is {float(loss):.4f}.")
    gradient: Any = tape.gradient(loss, logits) if tf.is_tensor(loss) else None
    expect(gradient is not None, "no gradient reaches the logits: use TensorFlow, not NumPy.")
    expect(np.isfinite(gradient).all(), "the gradient is not finite: mask with -1e9.")
    return "the policy gradient, with no critic and no clip."


@exercise
def dqn_target(answer: Callable[..., Any]) -> str:
    next_q = np.array([[1, 9, 2], [-3, -1, -2], [4, 5, 6], [4, 5, 6]], np.float32)
    next_mask = np.array([[1, 0, 1], [1, 0, 1], [1, 1, 1], [0, 0, 0]], bool)
    reward, terminated = np.array([0.5, 0, 7, 8], np.float32), np.array([0, 0, 1, 1], bool)
    with np.errstate(invalid="ignore"):
        found = np.asarray(answer(reward, terminated, next_q, next_mask))
    expect(found.shape == (4,), f"four steps need a result of shape (4,), not {found.shape}.")
    expect(not close(found[0], 9.5), "the max includes a forbidden item.")
    expect(close(found[0], 2.5), "add the reward to the largest allowed Q of its own row; γ is 1.")
    expect(
        close(found[1], -2),
        "with negative values a forbidden item wins: multiplying by the mask makes its Q 0.",
    )
    expect(close(found[2], 7), "after a terminated step there is only the reward.")
    expect(
        close(found[3], 8),
        "a full page allows no item, so its max is -inf, and 0 × -inf is NaN. Use np.where.",
    )
    return "DQN needs the mask twice: to act, and in the target."
