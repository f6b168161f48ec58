"""Planted bugs fail lesson 10's gate, and its seeds repeat."""

import numpy as np
import pytest
from lesson10_gate import GATE, accuracy_before_and_after

from course import lessons

SIGN = {"return -tf.reduce_mean(per_answer)": "return tf.reduce_mean(per_answer)"}
OTHER_ANSWERS_ADVANTAGE = {"group_advantages(reward).ravel()": "group_advantages(reward).T.ravel()"}


@pytest.mark.parametrize("edits", [SIGN, OTHER_ANSWERS_ADVANTAGE], ids=["sign", "order"])
def test_a_planted_bug_fails_the_gate(edits, run):
    before, after = accuracy_before_and_after(lessons.load("10", edits=edits), run)
    assert before > 0.5 and after < GATE


def test_a_seed_repeats_to_the_last_bit():
    lesson = lessons.load("10")
    text = lesson.careless_text(64, np.random.default_rng(0))

    def weights():
        agent = lesson.Agent(lesson.imitation_loss, lesson.PRETRAINING, seed=0)
        for _ in range(300):
            agent.step([text, lesson.answer_mask(text)])
        return agent.model.get_weights()

    assert all(map(np.array_equal, weights(), weights()))
