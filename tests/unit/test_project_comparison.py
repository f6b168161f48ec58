"""`course compare`, on copies of a stored run with made-up returns."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from project_tools import OWN, course

from classroom.projects import comparison, reports
from course import stats
from course.runs import checkpoints

STORED = OWN.parents[1] / "stored/project"
RULES = """
def copy(obs): return obs
def broken(obs, info): return info["absent"]
def too_large(obs): return 7
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("rules.py").write_text(RULES)


def write_run(name, returns, **config):
    shutil.copytree(STORED, name, ignore=shutil.ignore_patterns("seed-*"))
    record = json.loads((STORED / "project.json").read_text())
    record["config"] |= config
    Path(name, "project.json").write_text(json.dumps(record))
    for seed, score in enumerate(returns):
        notes = {"seed": seed, "step": 100, "curve": [[50, 0], [100, score]]}
        notes |= {"validation_return": score + 1, "test_returns": [score]}
        checkpoints.save(f"{name}/seed-{seed}/policy.npz", {}, notes)


def test_the_table_has_the_differences_a_baseline_and_the_interval_of_train():
    write_run("=SUM(A1)", [-3, -1], gamma=0.9)
    write_run("$b_{", [1, 2, 6])
    options = "--baseline", "rules.py:copy", "--csv", "table.csv"
    said = course("compare", "=SUM(A1)", "$b_{", *options)
    assert "dqn,2,100,-1.0,-2.0," in Path("table.csv").read_text("utf-8-sig")
    table = pd.read_csv("table.csv", encoding="utf-8-sig", index_col="run")
    assert list(table.index) == ["'=SUM(A1)", "$b_{", "rules.py:copy"]
    assert table["test"].tolist() == [-2, 3, 5] and table["validation"].tolist()[:2] == [-1, 4]
    assert table["gamma"].tolist()[:2] == [0.9, 0.5] and "learning_rate" not in table
    assert table["low"].iloc[1] == pytest.approx(3 - 4.3027 * np.sqrt(7 / 3), abs=1e-3)
    assert re.search(r"3 +-3.572 +9.572", said)
    assert "3 [-3.572, 9.572]" in reports.summarise(Path("$b_{"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("rules.py:broken", r"At step 1 .*\n.*rules.py\", line 3(.*\n){2,3}KeyError: 'absent'\n$"),
        ("rules.py:too_large", "is 7, which is outside its space"),
        ("rules.py:cop", "Is it 'copy'?"),
        ("copy", "FILE.py:FUNCTION"),
    ],
)
def test_a_faulty_baseline_is_explained(name, cause):
    write_run("a", [1])
    assert re.search(cause, course("compare", "a", "--baseline", name, exit_code=1))


def test_runs_share_a_test_only_if_its_environment_is_the_same():
    def share(one, other):
        base = json.loads((STORED / "project.json").read_text())
        return comparison._share_a_test([comparison.Run("", base | x, {}) for x in (one, other)])

    shaped = {"env": "x.py:Shaped", "the environment's code": "other"}
    assert share({}, shaped | {"eval_env": "environment.py:Dial"})
    assert not share({}, shaped) and not share({}, {"env_args": {"size": "2"}})


@pytest.mark.parametrize("seeds", [2, 3, 5, 10, 20])
def test_the_interval_covers_the_true_mean(seeds):
    samples = np.random.default_rng(seeds).normal(size=(600, seeds))
    intervals = map(stats.mean_interval, samples)
    assert np.mean([low < 0 < high for _, low, high in intervals]) >= 0.92
