"""What `course train` says of a faulty environment or command, before it trains."""

import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import own_envs
import pytest
from project_tools import CASES, course
from typer.testing import CliRunner

from classroom import cli
from classroom.projects import tasks
from classroom.projects.algorithms import PPO
from course import agents, runtime, workers
from course.envs import sources
from course.errors import CourseError

OWN = Path(own_envs.__file__)
ZERO = np.zeros(1, np.float32)


def faulty(**members):
    return type("Faulty", (own_envs.LongShift,), members)


def stepping(*result):
    return faulty(step=lambda self, action: result)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (faulty(reset=lambda self: ZERO), "old Gym interface: `reset` lacks"),
        (faulty(reset=lambda self, **_: ZERO), "old Gym interface: `reset` does not return"),
        (stepping(ZERO, 1, True, {}), "old Gym interface: `step`"),
        (faulty(step=lambda self, action: None), "step 1 .* `step` returned None"),
        (stepping(ZERO + 2, 1, True, False, {}), r"step 1 .* outside its space, Box\(0.0, 1.0"),
        (stepping(np.zeros(2), 1, True, False, {}), r"shape \(2,\), and its space has \(1,\)"),
        (stepping(ZERO * np.nan, 1, True, False, {}), "observation holds NaN"),
        (stepping(ZERO, np.nan, True, False, {}), "the reward is nan"),
        (stepping(ZERO, None, True, False, {}), "the reward is None"),
        (stepping(ZERO, 1, False, False, {}), "not ended after 10,000 steps"),
        (faulty(observation_space=gym.spaces.Sequence(gym.spaces.Discrete(2))), "a fixed size"),
        (faulty(observation_space=gym.spaces.Box(0, 1, (40_000,))), "the limit is 30,000"),
        (faulty(observation_space=gym.spaces.Box(0, 1, (400, 600, 3))), "the limit is 200,000"),
        (faulty(action_space=2), "`action_space` must be"),
        (dict, "must inherit"),
    ],
)
def test_a_fault_is_explained(make, cause):
    with pytest.raises(CourseError, match=cause):
        tasks.measure(make, None)


def test_a_long_episode_is_whole_and_an_endless_one_takes_a_limit(monkeypatch):
    monkeypatch.setattr(tasks, "TEST_SEEDS", tasks.TEST_SEEDS[:2])
    assert set(tasks.measure(own_envs.LongShift, None).random_returns) == {1500}
    endless = stepping([0.5], 1, False, False, {})  # a list is as good as an array
    assert set(tasks.measure(endless, 30).random_returns) == {30}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([f"{OWN}:TwoDials", "--algo", "dqn"], "Use --algo ppo."),
        (["Pendulum-v1", "--algo", "dqn"], "Use --algo ppo or --algo sac."),
        (["CartPole-v1", "--algo", "sac"], "Use --algo ppo or --algo dqn."),
        ([f"{OWN}:TwoDial"], "Is it 'TwoDials'?"),
        ([str(OWN)], "It defines: TwoDials, WholeOrders, LongShift."),
        (["absent.py:Env"], "There is no file absent.py"),
        (["CartPol-v1"], "Did you mean"),
        (["absent:Env-v0"], "There is no module 'absent'"),
        (["CartPole-v1", "--set", "gamma"], "NAME=VALUE"),
        (["CartPole-v1", "--set", "gama=0.9"], "Is it 'gamma'?"),
        (["CartPole-v1", "--set", "gamma=2"], "from 0 to 1"),
        (["CartPole-v1", "--set", "hidden=64"], "a list"),
        (["CartPole-v1", "--sweep", "gama=0.9,0.99"], "Is it 'gamma'?"),
        (["CartPole-v1", "--sweep", "gamma=0.9,2"], "from 0 to 1"),
        (["CartPole-v1", "--sweep", "gamma=0.9;0.99"], "by commas"),
        (["CartPole-v1", "--sweep", "gamma=0.9,0.90"], "twice"),
        (["CartPole-v1", "--sweep", "gamma=0.9", "--set", "gamma=1"], "both --set and --sweep"),
        (["CartPole-v1", "--sweep", f"epochs={str([*range(1, 102)])[1:-1]}"], "the limit is 100"),
        (["CartPole-v1", "--env-arg", "size"], "--env-arg takes NAME=VALUE"),
        (["CartPole-v1", "--env-arg", "sise=3"], "unexpected keyword argument 'sise'"),
        (["CartPole-v1", "--eval-env", "Acrobot-v1"], "must have the same observations"),
        (["Taxi-v4", "--frame-stack", "100"], "50,000 numbers"),
        ([f"{CASES}/huge_bounds.py:Largest", "--algo", "sac"], "SAC needs the real limits"),
        ([f"{CASES}/one_instance.py:shared"], "the same environment at each call"),
        (["CartPole-v1", "--code", str(OWN.parent)], "04_ppo_rnd.ipynb"),
    ],
)
def test_a_refused_command_writes_nothing(arguments, cause, tmp_path):
    result = CliRunner().invoke(cli.app, ["train", *arguments, "--out", str(tmp_path / "run")])
    assert result.exit_code == 1 and cause in result.output, result.output
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_is_not_a_run_of_this_version_is_refused(tmp_path):
    for text, cause in [
        ("{", "damaged"),
        ('{"format": 3}', "update the course"),
        ('{"format": 1}', "No seed"),
    ]:
        (tmp_path / "project.json").write_text(text)
        with pytest.raises(CourseError, match=cause):
            agents.load(tmp_path)


def test_a_folder_of_format_1_opens_whole_and_is_not_trained_further(tmp_path):
    folder = shutil.copytree(OWN.parents[1] / "stored/project", tmp_path / "run")
    refusal = course("train", f"{folder}/environment.py:Dial", "--out", folder, exit_code=1)
    assert "an earlier version of `course`" in refusal and "another --out" in refusal
    assert [agents.load(folder).act(shown) for shown in range(3)] == [0, 1, 2]
    assert "a return of 5" in course("watch", folder)
    assert "1.45" in course("compare", folder, "--out", tmp_path / "plot.png")
    with pytest.raises(CourseError, match="trained without an action mask"):
        agents.load(folder).act(0, mask=[1, 1, 0])


def test_a_late_reward_and_a_rounding_error_are_not_magnified():
    assert PPO.reward_size(SimpleNamespace(settings={"gamma": 0.9}), [[0] * 999 + [2]]) == 2
    assert tasks._scaling(np.array([[0.1 + 0.2], [0.3]]), [])[1] == pytest.approx(0.3)


def test_a_file_that_registers_its_environment_works_in_a_worker(tmp_path):
    text = "\ngym.register('Mine-v0', TwoDials)\ndef make(): return gym.make('Mine-v0')"
    (tmp_path / "mine.py").write_text(OWN.read_text() + text)
    make = sources.maker(f"{tmp_path}/mine.py:make")
    with workers.start(lambda _: make(), 1) as team:
        team.submit(0, "reset")
        assert team.next()[1][0].shape == (2,)


def test_a_mistyped_option_is_refused_before_the_slow_imports():
    code = """
import sys
from classroom import cli
cli.app(["train", "CartPole-v1", "--out=run", "--set=gama=1"], standalone_mode=False)
print(sorted({"tensorflow", "nbformat", "pandas"} & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "Is it 'gamma'?" in done.stderr and done.stdout == "[]\n"


@pytest.mark.parametrize(
    "source", [own_envs.TwoDials, lambda: own_envs.WholeOrders(), f"{OWN}:WholeOrders"]
)
def test_the_package_s_ppo_and_the_adapter_take_the_same_environments(source):
    runtime.start(threads=1)
    from course import ppo
    from course.envs import adapters

    for load in (ppo.make_envs, adapters.load):
        with pytest.raises(CourseError, match="the same environment at each call"):
            load(f"{CASES}/one_instance.py:shared", 2)
    envs = ppo.make_envs(source, 2)  # these environments assert that each action is in their space
    agent = ppo.agent_for(envs, ppo.Config(rollout_steps=12, epochs=1, compiled=False))
    assert agent.learn(ppo.Collector(envs, 0).collect(agent))["kl"][0] == pytest.approx(0, abs=1e-6)
    env = adapters.load(source, 2, seed=0)
    env.reset()
    assert env.step(np.array([sources.maker(source)().action_space.sample()] * 2)).is_mid().all()
    assert (tasks.TRAINING_SEEDS, tasks.TEST_SEEDS[0]) == (
        ppo.TRAINING_SEEDS,
        ppo.HELD_OUT,
    )
