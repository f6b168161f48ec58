"""A sweep, whole and killed, and a training that resumes exactly."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
from project_tools import CASES, OWN, course

from course import agents
from course.runs import checkpoints


def kill_at(path, *arguments):
    command = [sys.executable, "-m", "course", *map(str, arguments)]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not path.exists():
            time.sleep(0.02)
        process.kill()


def policies(folder):
    return {path.relative_to(folder): path for path in folder.rglob("policy.npz")}


def assert_same_training(one, other):
    arrays, others = (checkpoints.load(x.with_name("latest.npz"))[0] for x in (one, other))
    np.testing.assert_equal(arrays, others)
    assert checkpoints.notes_of(one) == checkpoints.notes_of(other)


def test_a_killed_sweep_trains_nothing_twice_and_ends_as_a_whole_one_does(tmp_path):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    sweep = "train", f"{OWN}:TwoDials", "--steps", 10_000, "--seeds", 2, "--workers", 1
    sweep += "--set", "compiled=false", "--sweep", "learning_rate=1e-9,0.003", "--out"
    said = course(*sweep, whole)
    assert "The winner, learning_rate=0.003," in said

    kill_at(killed / "trials/learning_rate=0.003/seed-0/latest.npz", *sweep, killed)
    finished = {path: path.stat().st_mtime_ns for path in policies(killed).values()}
    assert len(finished) == 2
    assert "has not finished" in course("watch", killed, exit_code=1)
    assert "Seed 0 of learning_rate=0.003 goes on from step" in course(*sweep, killed)
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert policies(killed).keys() == policies(whole).keys()
    for name, path in policies(whole).items():
        assert_same_training(path, killed / name)
        notes = checkpoints.notes_of(path)
        assert ("test_returns" in notes) == (name.parts[0] == "winner") == (notes["seed"] >= 1000)

    assert agents.load(killed).seed in (1000, 1001)
    assert "return of 20" in course("watch", killed)
    trials = sorted((killed / "trials").iterdir())
    assert "learning_rate" in course("compare", killed, *trials, "--out", tmp_path / "plot.png")
    assert "--steps was 10000" in course(*sweep, killed, "--steps", 20_000, exit_code=1)
    assert "holds a sweep" in course(*sweep[:2], "--out", killed, exit_code=1)


def test_a_combination_that_diverges_comes_last(tmp_path):
    sweep = "train", f"{CASES}/huge_bounds.py:Infinite", "--steps", 1024, "--out", tmp_path
    sweep += "--set", "compiled=false"
    course(*sweep, "--sweep", "learning_rate=1e30,0.001", "--sweep", "hidden=[8],[8,4,4]")
    ranking = json.loads((tmp_path / "sweep.json").read_text())["ranking"]
    assert [row["validation"] == "diverged" for row in ranking] == [False, False, True, True]
    trial = tmp_path / "trials/hidden=8_4_4,learning_rate=0.001/seed-0/latest.npz"
    assert {(1, 8), (8, 4), (4, 4)} < {x.shape for x in checkpoints.load(trial)[0].values()}


@pytest.mark.parametrize(
    ("env", "algo"), [(f"{CASES}/global_random.py:Stall", "dqn"), ("Pendulum-v1", "sac")]
)
def test_a_killed_run_ends_as_a_whole_one_does(env, algo, tmp_path):
    arguments = "train", env, "--algo", algo, "--steps", 2530, "--set", "warm_up=100", "--out"
    course(*arguments, tmp_path / "whole")
    kill_at(tmp_path / "killed/seed-0/latest.npz", *arguments, tmp_path / "killed")
    assert not policies(tmp_path / "killed")
    course(*arguments, tmp_path / "killed")
    assert_same_training(*(tmp_path / name / "seed-0/policy.npz" for name in ("whole", "killed")))
