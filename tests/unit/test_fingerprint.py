"""Which edits make a training start afresh, and which don't."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from course import lessons, runs, runtime
from course.runs import code

SCRIPT = '''
from dataclasses import dataclass
from functools import cache, partial

import gymnasium as gym
import numpy as np
import pandas as pd

GAMMA, SCALE, SIZES, OPTIONS = 0.9, np.array([1, 8]), [64, 64], {"lr": 0.1}
data = np.linspace(0, 1, 5000)
data[2500] = 7
table = pd.DataFrame({"price": [1.0, 2.0], "name": ["a", "b"]})
unused = 2

def target(reward, done, weight=1):
    """A docstring."""
    if not done:
        reward *= GAMMA
        reward += 1
    return reward * SCALE * weight * len(SIZES) * OPTIONS["lr"]

@cache
def squared(x): return x**2
def absolute(x): return abs(x)
def plot(): return "a title"
def batches(size):
    while True:
        yield data[:size]

class Base:
    floor = 0.1
    def act(self): return 0 in {"a", "b", "c"}
    def render(self): return "a picture"

@dataclass
class Agent(Base):
    loss: object
    def update(self): return target(1, False)

def train(agent, env, stream, rate):
    weights = np.zeros(1)
    with run.training("walk", 0, steps=1, state={"weights": weights}) as training:
        while training.running:
            if training.step == 5:
                rate = 0
            env.reset(seed=0)
            weights += agent.update().sum() + next(stream).sum() + table.price.sum() + rate
            training.advance(1)
    plot()
    return training

env = gym.wrappers.RecordEpisodeStatistics(gym.make("Pendulum-v1", g=9.0))
env.reset(seed=0)
trainings = [train(Agent(partial(squared)), env, batches(3), 0.5)]
print("a later cell")
'''

KERAS = """
import tensorflow as tf
from course import runtime

def make_network():
    obs = tf.keras.Input([2])
    first = tf.keras.layers.Dense(2, "relu")(obs * 0.5)
    second = tf.keras.layers.Dense(2, "relu")(first)
    return tf.keras.Model(obs, tf.keras.layers.Dense(1)(second + obs))

class Scaled(tf.keras.layers.Layer):
    def __init__(self, factor):
        super().__init__()
        self._factor = factor
    def call(self, x): return x * self._factor

runtime.seed_everything(0)
scaled = Scaled(3)
network, teacher, optimizer = make_network(), make_network(), tf.keras.optimizers.Adam(0.01)
optimizer.build(network.variables)
teacher.weights[0].assign_add(tf.ones([2, 2]))

@tf.function(autograph=False)
def update(x):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((network(x) - scaled(teacher(x))) ** 2)
    optimizer.minimize(loss, network.variables, tape=tape)

with run.training("net", 0, steps=1, state={"net": network.variables}) as training:
    while training.running:
        update(tf.ones([1, 2]))
        training.advance(1)
trainings = [training]
"""

TWO_TRAININGS = """
import gymnasium as gym
import numpy as np

env, log, weights = gym.make("CartPole-v1"), [], np.zeros(1)
with run.training("first", 0, steps=1, state={"weights": weights}) as first:
    while first.running:
        env.reset(seed=0)
        weights += 1
        log.append(10)
        first.advance(1)
with run.training("second", 0, steps=1) as second:
    while second.running:
        second.advance(1, score=USE)
trainings = [first, second]
"""


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs a notebook's code as after a restart. Gives the name of each training's attempt."""
    monkeypatch.chdir(tmp_path)

    def attempts(source):
        names = {"__name__": "__main__", "run": runs.start("test", "lesson", 0, tmp_path / "run")}
        exec(lessons.compiled(source, "a cell"), names)
        return [training.folder.parent.name for training in names["trainings"]]

    return attempts


def edited(source, old, new):
    assert old in source
    return source.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("reward += 1", "reward -= 1", "target"),
        ("        reward += 1", "    reward += 1", "target"),
        ("weight=1", "weight=2", "target"),
        ("0.9,", "0.99,", "GAMMA"),
        ("[1, 8]", "[1, 4]", "SCALE"),
        ("[64, 64]", "[256]", "SIZES"),
        ('"lr": 0.1', '"lr": 0.01', "OPTIONS"),
        ("data[2500] = 7", "data[2500] = 8", "data"),
        ("2.0]", "2.5]", "table"),
        ('"b"]', '"c"]', "table"),
        ("target(1, False)", "target(1, True)", "Agent.update"),
        ("return 0 in", "return 1 in", "Base.act"),
        ("floor = 0.1", "floor = 0.2", "Base.floor"),
        ("    loss: object", "    loss: object\n    def act(self): return 1", "agent"),
        ("x**2", "x**4", "squared"),
        ("partial(squared)", "partial(absolute)", "agent"),
        ("g=9.0", "g=1.6", "env"),
        ("batches(3)", "batches(4)", "stream"),
        ("0.5)]", "0.25)]", "rate"),
        ("np.zeros(1)", "np.ones(1)", "the first values of `state`"),
        ("weights += agent", "weights -= agent", "the `with` block"),
    ],
)
def test_an_edit_that_the_training_depends_on_is_named(execute, capsys, old, new, named):
    execute(SCRIPT)
    assert execute(edited(SCRIPT, old, new)) == ["walk.2"]
    assert f"Starting afresh beside walk/0, because of a change in {named}." in (
        capsys.readouterr().out
    )
    assert execute(SCRIPT) == ["walk"]  # the earlier weights are still there


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A docstring.", "Another,\n on two lines."),
        ("reward *= GAMMA", "reward *= (\n GAMMA  # discounted\n)"),
        ("a title", "another title"),
        ("    plot()\n", "    plot(), plot()\n"),
        ("a picture", "another picture"),
        ("a later cell", "another cell"),
        ("abs(x)", "-x"),
        ("unused = 2", "unused = 4"),
    ],
)
def test_other_edits_cost_no_training(execute, old, new):
    execute(SCRIPT)
    assert execute(edited(SCRIPT, old, new)) == ["walk"]


def test_a_network_counts_by_its_layers_weights_and_optimiser_and_not_by_its_names(execute):
    runtime.start(threads=1)
    assert execute(KERAS) == execute(KERAS) == ["net"]
    edits = [
        ('"relu")(first', '"tanh")(first'),
        ("second + obs", "second + first"),
        ("obs * 0.5", "obs * 0.25"),
        ("Adam(0.01)", "Adam(0.1)"),
        ("Adam(0.01)", "Adam(0.01, clipnorm=1)"),
        ("assign_add", "assign_sub"),
        ("** 2", "** 4"),
        ("Scaled(3)", "Scaled(4)"),
    ]
    for number, (old, new) in enumerate(edits, start=2):
        assert execute(edited(KERAS, old, new)) == [f"net.{number}"], old


@pytest.mark.parametrize(
    ("use", "second"),
    [("weights[0]", "second.2"), ("sum(log)", "second.2"), ("1", "second")],
    ids=["its state", "what else it changed", "nothing of it"],
)
def test_a_training_is_repeated_if_it_used_one_that_has_changed(execute, use, second):
    source = TWO_TRAININGS.replace("USE", use)
    assert execute(source) == execute(source) == ["first", "second"]
    changed = edited(edited(source, "+= 1", "+= 2"), "(10)", "(20)")
    assert execute(changed) == execute(changed) == ["first.2", second]
    assert execute(source) == ["first", "second"]


def test_an_environment_that_an_earlier_training_played_in_costs_no_training(execute):
    source = TWO_TRAININGS.replace("USE", "env.reset(seed=1)[0][0]")
    assert execute(source) == execute(source) == ["first", "second"]


def one_training(before, score):
    return f"""{before}
with run.training("walk", 0, steps=1) as training:
    while training.running:
        training.advance(1, score={score})
trainings = [training]
"""


@pytest.mark.parametrize(
    "source",
    [
        one_training("import numpy as np\ndemand = np.loadtxt('demand.csv')", "demand"),
        one_training("name = 'demand'", "float(open(name + '.' + 'csv').read())"),
        one_training("file = open('demand.csv')", "float(file.read()) + (file.close() or 0)"),
        one_training("import os", "os.path.getsize('demand.csv')"),
    ],
    ids=["read before", "read by the block", "opened before", "named but not opened by Python"],
)
def test_a_data_file_counts(execute, tmp_path, source):
    (tmp_path / "demand.csv").write_text("1")
    assert execute(source) == execute(source) == ["walk"]
    (tmp_path / "demand.csv").write_text("2")
    assert execute(source) == execute(source) == ["walk.2"]


def test_a_file_that_the_training_writes_does_not_count(execute, tmp_path):
    (tmp_path / "out.txt").write_text("old")
    source = one_training("from pathlib import Path", "Path('out.txt').write_text('new')")
    assert execute(source) == execute(source) == ["walk"]


def test_what_cannot_be_compared_counts_as_changed(execute, capsys):
    source = one_training(
        "import sqlite3\ndatabase = sqlite3.connect(':memory:')",
        "database.total_changes",
    )
    assert execute(source) + execute(source) == ["walk", "walk.2"]
    assert "a change in database." in capsys.readouterr().out


def test_another_version_of_the_course_trains_afresh(execute, monkeypatch, capsys):
    execute(SCRIPT)
    monkeypatch.setattr(code, "COURSE", "another")
    assert execute(SCRIPT) == ["walk.2"]
    assert "a change in the course's version." in capsys.readouterr().out


HELPERS = "RATE = 1\ndef step(): return RATE\ndef draw(): return 'a title'\n"
MAIN = """
import os, pathlib
import helpers
from course import runs
if os.environ.get("EDIT"):
    pathlib.Path("helpers.py").write_text(os.environ["EDIT"])
run = runs.start("test", "lesson", 0, "run")
""" + one_training("", "helpers.step() + len({'a', 'b', 'c'})")


@pytest.fixture
def script(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/helpers.py").write_text(HELPERS)
    (tmp_path / "project/main.py").write_text(MAIN + "print(training.folder.parent.name)")

    def attempt(*arguments, folder="project", **variables):
        command = [sys.executable, "-B", *(arguments or ["main.py"])]
        options = {"cwd": tmp_path / folder, "env": os.environ | variables, "text": True}
        return subprocess.check_output(command, **options).splitlines()[-1]

    return attempt


def test_a_script_follows_the_module_that_it_imports_and_may_be_moved(script, tmp_path):
    assert script() == "walk"
    shutil.move(tmp_path / "project", tmp_path / "moved")
    (tmp_path / "moved/helpers.py").write_text(edited(HELPERS, "a title", "another"))
    assert script(folder="moved") == "walk"
    (tmp_path / "moved/helpers.py").write_text(edited(HELPERS, "RATE = 1", "RATE = 100"))
    assert script(folder="moved") == "walk.2"


def test_a_module_that_was_edited_after_its_import_is_not_taken_for_what_ran(script):
    assert script(EDIT=edited(HELPERS, "return RATE", "return -RATE")) == "walk"
    assert script() == "walk.2"


def test_code_without_a_source_file_is_compared_too(script, tmp_path):
    source = (tmp_path / "project/main.py").read_text()
    assert script("-c", source) == script("-c", source) == "walk"
    assert script("-c", edited(source, "+ len", "- len")) == "walk.2"


def test_the_digest_of_code_is_fixed_across_versions_of_python():
    source = "def f(x, *, y=2):\n    '''Doubles.'''\n    return [f'{x!r}' for _ in (x, y)]"
    assert code.digest(source) == "55ff73430bf629d4"


def test_a_resumed_training_may_go_back_to_its_best_checkpoint(run):
    def train(resume_from):
        weights, opened = np.zeros(1), runs.start("test", "lesson", 0, run.folder)
        state = {"weights": weights}
        with opened.training("walk", 0, steps=2, state=state, resume_from=resume_from) as training:
            first_step = training.step
            while training.running:
                training.advance(1)
                if training.step == 1:
                    training.save("best")
        return first_step

    assert [train("best"), train("latest"), train("best")] == [0, 2, 1]


@pytest.mark.parametrize(
    ("before", "after", "counts"),
    [
        ("from costs import LOW as COST", "from costs import HIGH as COST", True),
        ("x = 1", "import patches\nx = 1", True),
        ("class A: x = 1", "import PIL\nclass A:\n x = 1\n def render(self): PIL.draw()", False),
    ],
)
def test_an_import_counts_unless_only_render_uses_it(before, after, counts):
    assert (code.digest(before) != code.digest(after)) == counts


PICTURES = """
import gymnasium as gym
import numpy as np

class Game(gym.Env):
    metadata, render_mode = {"render_modes": ["rgb_array"]}, "rgb_array"
    observation_space = action_space = gym.spaces.Discrete(2, seed=0)
    def reset(self, seed=None, options=None): return 0, {}
    def render(self): return np.full((4, 4, 3), 7, np.uint8)

env = MAKE
"""


@pytest.mark.parametrize(
    ("make", "score"),
    [
        ("Game()", "env.render().sum()"),
        ("gym.wrappers.AddRenderObservation(Game())", "env.reset()[0].sum()"),
    ],
)
def test_render_counts_where_the_training_uses_it(execute, make, score):
    source = one_training(PICTURES.replace("MAKE", make), score)
    changed = edited(source, "7, np", "9, np")
    assert execute(source) == execute(source) == ["walk"]
    assert execute(changed) == ["walk.2"]
    assert code.digest(source) != code.digest(changed)


def test_an_interrupted_training_goes_on_though_its_classes_refer_to_each_other(execute):
    source = """
class Config:
    def make(self): return Agent()
class Agent:
    def config(self): return Config()
class Luck:
    def __fingerprint__(self): return None

def train(luck):
    with run.training("walk", 0, steps=2) as training:
        while training.running:
            training.advance(1, score=bool(Config().make()))
            if vars(luck):
                raise KeyboardInterrupt
    return training

unlucky = Luck()
unlucky.now = True
try:
    train(unlucky)
except KeyboardInterrupt:
    trainings = [train(Luck())]
"""
    assert execute(source) == ["walk"]
