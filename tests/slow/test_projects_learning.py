"""`course train` learns with its defaults, and its folder serves without the student's code."""

import shutil

import gymnasium as gym
import numpy as np
import own_envs
import pytest
import term_projects
from PIL import Image
from project_tools import CASES, OWN, TERM, course, play, train

from classroom.projects.tasks import TEST_SEEDS
from course import agents
from course.errors import CourseError
from course.runs import checkpoints


def test_an_agent_is_trained_further_moved_loaded_watched_and_compared(tmp_path):
    file, out = shutil.copy(OWN, tmp_path / "mine.py"), tmp_path / "a run"
    env = f"{file}:TwoDials"
    train(env, out, "--steps", 1024)
    assert "goes on from step 1,024" in course("train", env, "--out", out, "--steps", 15_000)
    scores = train(env, out, "--steps", 15_000)
    assert scores["eval_return"] >= 19 and scores["random_return"] < 8
    assert "gamma was 0.99" in course("train", env, "--out", out, "--set", "gamma=0.5", exit_code=1)
    file.write_text(file.read_text().replace("    def draw", "    metadata = {}\n    def draw"))
    assert "already" in course("train", env, "--out", out, "--steps", 15_000)
    file.write_text(file.read_text().replace("== 10", "== 11"))
    assert "mine.py has changed" in course("train", env, "--out", out, exit_code=1)

    file.unlink()
    moved = out.rename(tmp_path / "moved $é_{")
    assert "return of 20" in course("watch", moved)
    assert Image.open(moved / "clip.gif").n_frames == 11
    assert "validation" in course("compare", moved, "--out", tmp_path / "plot.png")
    (moved / "environment/mine.py").write_text("raise SystemExit")
    agent = agents.load(moved)
    returns = [play(agent, own_envs.TwoDials(), seed) for seed in TEST_SEEDS]
    assert np.mean(returns) == scores["eval_return"]
    for obs in (own_envs.TwoDials().reset(), [0, 4], [[0, 1]]):
        with pytest.raises(CourseError, match="The observation"):
            agent.act(obs)


@pytest.mark.parametrize(("algo", "steps"), [("ppo", 30_000), ("sac", 4_000)])
def test_whole_number_actions_are_learned(algo, steps, tmp_path):
    assert (
        train(f"{OWN}:WholeOrders", tmp_path, "--algo", algo, "--steps", steps)["eval_return"] >= -3
    )
    assert play(agents.load(tmp_path), own_envs.WholeOrders(), 0) >= -3


def test_the_largest_float_as_a_bound_is_learned_as_infinity_is(tmp_path):
    largest, infinite = (
        train(f"{CASES}/huge_bounds.py:{name}", tmp_path / name, "--steps", 10_000)
        for name in ("Largest", "Infinite")
    )
    assert largest == infinite and largest["eval_return"] > -1

    path = tmp_path / "Largest/seed-0/policy.npz"
    assert agents.Agent(path).act([0.5]) == pytest.approx(0.5, abs=0.2)
    arrays, notes = checkpoints.load(path)
    checkpoints.save(path, arrays, notes | {"policy_format": 1})  # which scaled to any finite bound
    assert agents.Agent(path).act([0.5]) > 1e37


@pytest.mark.parametrize(
    ("name", "algo"), [("Shelf", "dqn"), ("ShelfInObservation", "ppo"), ("TwoShelves", "ppo")]
)
def test_a_mask_holds_in_training_in_the_test_and_in_use(name, algo, tmp_path):
    scores = train(f"{TERM}:{name}", tmp_path, "--algo", algo, "--steps", 5000)
    agent, env = agents.load(tmp_path), getattr(term_projects, name)()
    assert scores["eval_return"] == play(agent, env, 0) == 10  # an illegal action raises an error
    assert "return of 10" in course("watch", tmp_path)
    if name != "ShelfInObservation":
        with pytest.raises(CourseError, match="trained with an action mask"):
            agent.act(0)


@pytest.mark.parametrize(("algo", "steps"), [("ppo", 15_000), ("dqn", 3000), ("sac", 1800)])
def test_a_picture_in_a_dict_is_learned_by_convolutions(algo, steps, tmp_path):
    options = "--algo", algo, "--steps", steps, "--env-arg", f"continuous={algo == 'sac'}"
    assert train(f"{TERM}:Lamp", tmp_path, *options)["eval_return"] >= 0.9
    weights = checkpoints.load(tmp_path / "seed-0/latest.npz")[0].values()
    assert (4, 4, 1, 16) in [each.shape for each in weights]


def test_a_stack_gives_memory_and_the_test_has_its_own_reward(tmp_path):
    options = "--frame-stack", 3, "--env-arg", "prize=5", "--eval-env", f"{TERM}:Recall"
    scores = train(f"{TERM}:shaped_recall", tmp_path, *options, "--algo", "dqn", "--steps", 6000)
    assert scores["eval_return"] == 5 > scores["random_return"]
    assert "return of 5" in course("watch", tmp_path)
    agent, env = agents.load(tmp_path), term_projects.Recall()
    assert [play(agent, agent.wrap(env), seed) for seed in range(5)] == [1] * 5
    with pytest.raises(CourseError, match=r"agent\.wrap"):
        play(agent, env, 0)


def test_an_atari_game_goes_through_the_lessons_frames(tmp_path):
    train("ALE/Pong-v5", tmp_path, "--steps", 256, "--max-episode-steps", 20)
    agent = agents.load(tmp_path)
    env = agent.wrap(gym.make("ale_py:ALE/Pong-v5"))
    assert agent.observation_space.shape == (40, 40, 4)
    assert env.action_space.contains(agent.act(env.reset(seed=0)[0]))
    assert "An episode with" in course("watch", tmp_path)


def test_an_error_in_training_shows_only_the_students_line(tmp_path):
    late = "assert not 10**6 < self.np_random_seed < 2**30 or self.steps < 3, 'late'"
    (tmp_path / "mine.py").write_text(OWN.read_text().replace("assert", f"{late}; assert", 1))
    said = course("train", f"{tmp_path}/mine.py:TwoDials", "--out", tmp_path / "run", exit_code=1)
    assert "At step 4 of the episode with seed" in said and "AssertionError: late" in said
    assert said.count("File ") == 1 and 'mine.py", line' in said


@pytest.mark.parametrize(
    ("env", "steps", "target"), [("Taxi-v4", 100_000, 5), (f"{TERM}:Catch", 40_000, 0.9)]
)
def test_the_manuals_results(env, steps, target, tmp_path):
    assert train(env, tmp_path, "--steps", steps)["eval_return"] >= target
