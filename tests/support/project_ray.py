"""A sweep of `course train` on Ray. tests/slow/test_projects.py starts it with only loopback."""

import sys
from pathlib import Path

from project_tools import OWN, train
from ray_scenarios import bring_loopback_up

if __name__ == "__main__":
    bring_loopback_up()
    options = "--steps", 2048, "--seeds", 2, "--workers", 2, "--backend", "ray"
    sweep = "--sweep", "learning_rate=1e-9,0.002"
    scores = train(f"{OWN}:TwoDials", Path(sys.argv[1]), *options, *sweep)
    tests = scores["eval_return_seed_1000"], scores["eval_return_seed_1001"]
    assert min(tests) > scores["random_return"]
