"""What a finished run shows: its scores, and a clip."""

import itertools
import sys
import textwrap
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from classroom.projects import environments
from classroom.projects.tasks import TEST_SEEDS
from classroom.projects.tracebacks import StudentError
from course import agents, runtime, show, stats
from course.envs import masks, sources
from course.errors import CourseError
from course.runs.files import write_bytes, write_json

MOST_FRAMES = 300
UNEQUAL = "The seeds have taken different numbers of steps. Train them all further with --seeds."


def test_returns(seeds: dict[int, dict[str, Any]]) -> dict[int, float]:
    """Each seed's mean. A sweep's trials have none."""
    tested = {seed: notes for seed, notes in seeds.items() if "test_returns" in notes}
    return {seed: float(np.mean(notes["test_returns"])) for seed, notes in tested.items()}


def summarise(folder: Path) -> str:
    """Write results.json, and give its scores as text."""
    record, seeds = agents.read(folder)
    tests = test_returns(seeds)
    seeds = {seed: seeds[seed] for seed in tests}
    mean, random = stats.mean_interval([*tests.values()]), np.mean(record["random_returns"])
    scores = {"eval_return": mean.estimate, "random_return": random}
    scores |= {f"eval_return_seed_{seed}": score for seed, score in tests.items()}
    steps = sum(notes["step"] for notes in seeds.values())
    write_json(
        folder / "results.json", {"format": 1, "env_steps": steps, "scores": scores, "timings": {}}
    )
    table = pd.DataFrame(
        {
            "seed": seed,
            "steps": notes["step"],
            "validation": notes["validation_return"],
            "test": tests[seed],
        }
        for seed, notes in seeds.items()
    )
    return (
        f"{table.to_string(index=False, float_format='{:.4g}'.format)}\n"
        f"Mean return on {len(TEST_SEEDS)} test episodes, with its 95% confidence interval over "
        f"seeds: {mean:.4g}\nA random policy on the same episodes: {random:.4g}"
    ) + f"\n{UNEQUAL}" * (table["steps"].nunique() > 1)


def watch(folder: Path, out: Path, seed: int | None, source: str | None) -> float:
    """Write a GIF of the first test episode, and give its return."""
    agent, folder = agents.load(folder, seed), agents.run_folder(folder)
    place = test_environment(folder, source, agent.view, agent.has_mask)
    with place as recipe, recipe.make(TEST_SEEDS[0]) as env:
        if "rgb_array" in env.metadata.get("render_modes", ()):
            env.unwrapped.render_mode = "rgb_array"
        obs, info = env.reset(seed=TEST_SEEDS[0])
        frames, stride, total = [_frame(env, {"observation": obs})], 1, 0.0
        for step in itertools.count(1):
            action = agent.act(obs, info.get(masks.KEY))
            obs, reward, terminated, truncated, info = env.step(action)
            total += float(reward)
            if step % stride == 0:
                shown = {"step": step, "action": action, "observation": obs}
                frames.append(_frame(env, shown | {"return": f"{total:.4g}"}))
            if len(frames) > MOST_FRAMES:
                frames, stride = frames[::2], 2 * stride
            if terminated or truncated:
                break
        fps = np.clip(env.metadata.get("render_fps", 4) / stride, 2, 50)
    write_bytes(out, show.clip(frames, fps).data)
    return total


@contextmanager
def test_environment(
    folder: Path, source: str | None, view: agents.View, reads_masks: bool
) -> Iterator[environments.Recipe]:
    """The one that the run was tested on: from `source`, or else from the folder's own copy."""
    runtime.quiet_pygame()
    record = agents.read_record(folder)

    def recipe(name: str) -> environments.Recipe:
        make = environments.maker(name, record.get("env_args", {}))
        return environments.Recipe(make, record["max_episode_steps"], view, reads_masks)

    if source:
        yield recipe(source)
        return
    places, name = record.get("copy", {}), record.get("eval_env") or record["env"]
    home = folder.resolve() / places.get("home", "")  # format 1 has one file, at the top
    working = folder / places["working_folder"] if "working_folder" in places else Path.cwd()
    sys.path.insert(0, str(home))
    try:
        with chdir(working):
            yield recipe(str(home / name) if sources.file_of(name) else name)
    except StudentError as error:
        raise CourseError(
            f"{error}\nIf the environment needs a file that the run's folder lacks, give "
            "--env FILE.py:CLASS."
        ) from None
    finally:
        sys.path.remove(str(home))


def _frame(env: Any, values: dict[str, Any]) -> np.ndarray:
    """The environment's own picture, or else the step's values as text."""
    if hasattr(env.unwrapped, "init_qpos"):
        from course.envs import robots

        return robots.draw(env)
    if env.unwrapped.render_mode == "rgb_array":
        if np.ndim(frame := env.render()) not in (2, 3):
            raise CourseError("`render` must return a picture: uint8 [height, width, 3].")
        picture = Image.fromarray(np.asarray(frame, np.uint8))
        picture.thumbnail((400, 400))
    else:
        lines = [textwrap.fill(f"{k}: {v}", 50, max_lines=4) for k, v in values.items()]
        picture = Image.new("RGB", (400, 220), "white")
        ImageDraw.Draw(picture).multiline_text((10, 10), "\n".join(lines), "black", font_size=14)
    return np.asarray(picture)
