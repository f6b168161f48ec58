"""Lesson 08 against its targets. The one for speed is in benchmarks/cheetah.py."""

import os

import pytest

from course import lessons


def test_the_lesson_reaches_its_targets(lesson_results):
    scores = lesson_results("08")["scores"]
    assert scores["eval_return"] >= 2000
    assert scores["pretrained_return"] >= 8000
    assert scores["pendulum_return"] >= -200


@pytest.mark.parametrize("later", range(1, 5))
def test_the_cheetah_runs_on_the_next_four_seeds_too(later, run):
    lesson, seed = lessons.load("08"), int(os.environ.get("COURSE_TEST_SEED", "0")) + later
    env = lesson.make_env(lesson.CHEETAH)
    agent = lesson.Agent(env, lesson.CHEETAH_CONFIG, seed)
    lesson.train(run, "cheetah", seed, agent, env, **lesson.UNTIL_IT_RUNS)
    assert lesson.test_return(agent.act, lesson.CHEETAH) >= 2000
