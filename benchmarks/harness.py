"""What the benchmarks share: the peer's environment, a scratch run, and the report.

The peer is Stable-Baselines3, run on the same cores straight after our agent. Its scripts are in
peers/; each takes its settings as one JSON argument and prints its results as a last line of JSON.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from course import runs, runtime

HERE = Path(__file__).resolve().parent


def peer_python() -> str:
    """The interpreter in PEER_PYTHON, or else .venv-peer's, which is made on first use."""
    if named := os.environ.get("PEER_PYTHON"):
        return named
    home = HERE.parent / ".venv-peer"
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted, stamp = (HERE / "requirements.txt").read_text(), home / "installed.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        install = [python, "-m", "pip", "install", "-q", "-r", HERE / "requirements.txt"]
        subprocess.run(install, check=True)
        stamp.write_text(wanted)
    return str(python)


def run_peer(script: str, **settings: Any) -> dict[str, Any]:
    """Run peers/<script>.py. It can import the parts of `course` that need no TensorFlow."""
    finished = subprocess.run(
        [peer_python(), HERE / "peers" / f"{script}.py", json.dumps(settings)],
        env=os.environ | {"PYTHONPATH": str(HERE.parent)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(finished.stdout.splitlines()[-1])


@contextmanager
def scratch_run(lesson: str, budget: str = "lesson", seed: int = 0) -> Iterator[runs.Run]:
    """A run whose folder is thrown away afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield runs.start(lesson, budget, seed, folder)


def median_time(races: list[dict[str, Any]]) -> tuple[float, bool]:
    """The median time, and whether it is only a lower bound because of seeds that never solved."""
    at_least = statistics.median(one["seconds"] for one in races)
    at_most = statistics.median(one["seconds"] if one["solved"] else float("inf") for one in races)
    return at_least, at_most > at_least


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    return f"{runtime.cpu_limit()} cores of {processor}, {platform.system()}"
