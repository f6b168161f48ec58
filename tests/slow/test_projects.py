"""`course train` with a kill, a student's code, Ray, and the commands of docs/projects.md."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import submissions
from network_namespace import run_isolated
from project_tools import OWN, TERM, course, edit, train, write_project

from course import agents, paths
from course.runs import checkpoints

SIGNS = '''
import gymnasium as gym
import numpy as np

class Signs(gym.Env):
    """Name the signs of a tiny number and of a small change in a huge one."""
    observation_space = gym.spaces.Tuple([gym.spaces.Box(-1, 2e9, (), np.float64)] * 2)
    action_space = gym.spaces.{}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.signs = self.np_random.integers(2, size=2)
        return (1e-9 * (2 * self.signs[0] - 1), 1e9 + self.signs[1]), {{}}

    def step(self, action):
        assert self.action_space.contains(action)
        chosen = action if np.ndim(action) else divmod(action - 5, 2)
        return (0.0, 1e9), 1e4 * (chosen == self.signs).all(), True, False, {{}}
'''


@pytest.mark.parametrize(
    ("algo", "space"), [("ppo", "MultiBinary(2)"), ("dqn", "Discrete(4, start=5)")]
)
def test_numbers_of_any_scale_are_learned(algo, space, tmp_path):
    (tmp_path / "signs.py").write_text(SIGNS.format(space))
    scores = train(f"{tmp_path}/signs.py:Signs", tmp_path / "run", "--algo", algo, "--steps", 5000)
    assert scores["eval_return"] == 1e4


def test_a_long_episode_is_not_cut(tmp_path):
    assert train(f"{OWN}:LongShift", tmp_path, "--steps", 1024)["eval_return"] == 1500


def test_a_killed_run_resumes_and_the_best_seed_is_loaded(tmp_path):
    arguments = ["train", "CartPole-v1", "--algo", "dqn", "--steps", "12000", "--seeds", "2"]
    arguments += ["--out", str(tmp_path)]
    with subprocess.Popen([sys.executable, "-m", "course", *arguments]) as process:
        while process.poll() is None and not (tmp_path / "seed-0/latest.npz").exists():
            time.sleep(0.1)
        process.kill()
    assert not (tmp_path / "seed-0/policy.npz").exists()
    assert "Seed 0 goes on from step" in course(*arguments)
    seeds = [agents.load(tmp_path, seed).validation_return for seed in (0, 1)]
    assert agents.load(tmp_path).validation_return == max(seeds) > 100


def test_the_students_answer_trains_the_agent(tmp_path):
    notebook = submissions.blank("04")
    wrong = "def clipped_objective(ratio, advantage, clip): return -ratio * advantage"
    submissions.write_answer(notebook, "clipped_objective", wrong)
    submissions.save(notebook, tmp_path / "04_ppo_rnd.ipynb")
    arguments = f"{OWN}:TwoDials", tmp_path / "run", "--steps", 5000, "--code", tmp_path
    scores = train(*arguments)
    assert scores["eval_return"] < scores["random_return"]
    repeated = "train", arguments[0], "--out", *arguments[1:]
    edit(tmp_path / "04_ppo_rnd.ipynb", "-ratio * advantage", "ratio * advantage")
    assert "the lesson's code has changed" in course(*repeated, exit_code=1)


def test_a_file_that_only_training_reads_is_recorded_and_copied(tmp_path):
    def command(*arguments, cwd):
        whole = [sys.executable, "-m", "course", *arguments]
        done = subprocess.run(whole, cwd=cwd, capture_output=True, text=True)
        return done.stdout + done.stderr

    project = write_project(tmp_path / "project")
    (project / "late.txt").write_text("1")
    # Random play's seeds lie outside this range, and most of the training's inside it.
    late = "if 10**6 < seed < 2**30: (HERE / 'late.txt').read_text()\n        return 0, {}"
    edit(project / "shop.py", "return 0, {}", late)
    training = "train", "shop.py:Shop", "--out", "run", "--steps"
    assert "A random policy" in command(*training, "1024", cwd=project)

    project = project.rename(tmp_path / "moved")
    assert "goes on from step 1,024" in command(*training, "2048", cwd=project)
    history = checkpoints.load(project / "run/seed-0/latest.npz")[1]["history"]
    assert [row["step"] for row in history if "validation_return" in row] == [1024, 2048]
    assert str(tmp_path) not in (project / "run/project.json").read_text()

    (project / "late.txt").write_text("2")
    for more in ([], ["--seeds", "2"]):
        assert "late.txt has changed" in command(*training, "2048", *more, cwd=project)
    (project / "run").rename(tmp_path / "run")
    shutil.rmtree(project)
    assert (tmp_path / "run/environment/late.txt").read_text() == "1"
    assert "An episode with a return of" in command("watch", "run", cwd=tmp_path)


def test_hyperparameters_that_do_not_fit_together_write_nothing(tmp_path):
    options = "--out", tmp_path, "--set", "minibatch_size=5000"
    assert "the rollout's 1024 steps" in course("train", "CartPole-v1", *options, exit_code=1)
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_trains_on_ray(tmp_path):
    outcome = run_isolated("project_ray.py", tmp_path)
    assert outcome.returncode == 0, outcome.stderr[-5000:]


def test_the_page_can_be_followed(tmp_path):
    page = (paths.NOTEBOOKS.parent / "docs/projects.md").read_text(encoding="utf-8")
    room, use, rule = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "room.py").write_text(room)
    (tmp_path / "rule.py").write_text(rule)
    (tmp_path / "use.py").write_text(use)
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)) + "python use.py"
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout.endswith("20 degrees\n"), done.stderr[-3000:]
    for written in ("report.png", "report.csv", "runs/sac/clip.gif", "runs/sweep/results.json"):
        assert (tmp_path / written).exists()


def test_the_students_exploration_sees_only_the_legal_actions(tmp_path):
    notebook = submissions.blank("01")
    answer = """def epsilon_greedy(q, epsilon, rng):
    raise ValueError(f"it got {q.shape[1]} of 5 values")"""
    submissions.write_answer(notebook, "epsilon_greedy", answer)
    submissions.save(notebook, tmp_path / "01_trading_dqn.ipynb")
    options = "--algo", "dqn", "--code", tmp_path, "--out", tmp_path / "run"
    said = course("train", f"{TERM}:Shelf", *options, exit_code=1)
    assert "it got 2 of 5 values" in said
