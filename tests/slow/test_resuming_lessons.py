"""Real lessons, run twice in one folder."""

import json

import pytest

from classroom import execute
from course import lessons, slate
from course.errors import CourseError

BREAKOUT = '{"game": "breakout", "actions": (), "crop": (32, 196), "threshold": None}'


def stored(folder):
    checkpoints = {path: path.stat().st_mtime_ns for path in folder.glob("*/*/latest.npz")}
    return checkpoints, json.loads((folder / "results.json").read_text())["env_steps"]


def test_pong_takes_tuples_from_the_command_line_and_resumes_on_other_workers(tmp_path):
    values = execute.parse_settings(
        "03", [f"changes={BREAKOUT}", "budget=smoke", "backend=threads"]
    )
    first = stored(execute.run_lesson("03", tmp_path, n_workers=1, **values))
    assert stored(execute.run_lesson("03", tmp_path, n_workers=2, **values)) == first


def test_lesson_05_recovers_from_a_typo_resumes_and_refuses_another_log(tmp_path):
    shop, data, out = slate.Shop(), tmp_path / "data", tmp_path / "run"
    slate.write_catalogue(data / "item_info.csv", shop.catalogue)

    def run(seed, data_dir=data):
        slate.write_log(data / "rl4rs_log.csv", shop.generate(2000, seed=seed)[0], shop.catalogue)
        return execute.run_lesson("05", out, budget="smoke", data_dir=data_dir)

    with pytest.raises(CourseError, match="is not a folder"):
        run(seed=0, data_dir=tmp_path / "dtaa")
    first = stored(run(seed=0))
    assert stored(run(seed=0)) == first
    with pytest.raises(CourseError, match=r"log was '\w+' and is now"):
        run(seed=1)


def test_the_originals_configuration_runs_on_sixteen_workers(tmp_path):
    folder = execute.run_lesson("03", tmp_path, budget="smoke", configuration="original")
    assert "trained on 16 workers" in (folder / "03_a3c_pong.ipynb").read_text(encoding="utf-8")
    agent = lessons.load("03").load_agent(folder / "agent.npz")
    assert agent.obs_shape == (84, 84, 4) and len(agent.actions) == 6
