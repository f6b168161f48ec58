"""Running `course train` and its companions."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import own_envs
from typer.testing import CliRunner

from classroom import cli
from course.envs import sources

OWN = Path(own_envs.__file__)
TERM = OWN.with_name("term_projects.py")
CASES = OWN.with_name("cases")
DATA = "on_import.txt", "demand.csv", "data/in_reset.txt"
SHOP = """
from pathlib import Path

import dynamics
import gymnasium as gym

HERE = Path(__file__).parent
BONUS = float((HERE / "on_import.txt").read_text())


class Shop(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self):
        self.demand = float(Path("demand.csv").read_text())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day, self.price = 0, float((HERE / "data/in_reset.txt").read_text())
        return 0, {}

    def step(self, action):
        import lazy

        self.day += 1
        reward = dynamics.profit(action * self.demand * self.price) + BONUS + lazy.FEE
        return self.day % 2, reward, self.day == 5, False, {}
"""


def write_project(folder):
    """An environment that needs other files in each of the usual ways."""
    (folder / "data").mkdir(parents=True)
    texts = {
        "shop.py": SHOP,
        "dynamics.py": "from costs import COST\ndef profit(sales): return sales - COST\n",
        "costs.py": "COST = 1\n",
        "lazy.py": "FEE = 1\n",
    }
    for name, text in (texts | dict.fromkeys(DATA, "1")).items():
        (folder / name).write_text(text)
    return folder


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def forget_project():
    """What a new process would not know."""
    sources._module.cache_clear()
    sys.path_importer_cache.clear()
    sys.path[:] = [each for each in sys.path if not Path(each, "dynamics.py").exists()]
    gym.registry.pop("Shop-v0", None)
    for name in ("dynamics", "costs", "lazy", "colours", "shop", "mine"):
        sys.modules.pop(name, None)


def course(*arguments, exit_code=0):
    result = CliRunner().invoke(cli.app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def train(env, out, *options):
    course("train", env, "--out", out, *options)
    return json.loads((out / "results.json").read_text())["scores"]


def play(agent, env, seed):
    (obs, info), total, ended = env.reset(seed=seed), 0.0, False
    while not ended:
        obs, reward, terminated, truncated, info = env.step(agent.act(obs, info.get("action_mask")))
        total, ended = total + reward, terminated or truncated
    return total
