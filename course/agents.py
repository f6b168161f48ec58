"""Agents that `course train` saved. Loading one runs none of its author's Python code."""

import tempfile
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from course import lessons, paths, runtime
from course.envs import masks, spaces
from course.errors import CheckpointError, CourseError, require_known_format
from course.runs import checkpoints
from course.runs.files import read_json

__all__ = ["Agent", "load"]

FORMAT = 2  # of the folder. Format 1 has no fingerprint, so it opens but trains no further
POLICY_FORMAT = 2  # format 1 has no mask and no view
SWEEP_FORMAT = 1
RECORD, POLICY, SWEEP = "project.json", "policy.npz", "sweep.json"
ATARI_LESSON = paths.NOTEBOOKS / "03_a3c_pong.ipynb"
_MODEL_FILES = (
    "saved_model.pb",
    "variables/variables.index",
    "variables/variables.data-00000-of-00001",
)


class View(NamedTuple):
    """What stands between an environment's own observations and an agent."""

    frame_stack: int = 1
    atari: dict[str, Any] | None = None  # the other fields of lesson 03's `Frames`

    def wrap(self, env: gym.Env) -> gym.Env:
        if self.atari is not None:
            lesson = atari_lesson()
            return lesson.wrap(env, lesson.Frames(**self.atari, stack=self.frame_stack))
        if self.frame_stack == 1:
            return env
        space = env.observation_space

        def copy(obs: Any) -> Any:
            """In the space's own types. An environment may write into one array at every step."""
            return gym.spaces.unflatten(space, gym.spaces.flatten(space, obs))

        copied: gym.Env = gym.wrappers.TransformObservation(env, copy, space)
        return gym.wrappers.FrameStackObservation(copied, self.frame_stack)


@cache
def atari_lesson() -> ModuleType:
    return lessons.load(ATARI_LESSON)


class Agent:
    """A deterministic policy, with the scaling of its observations."""

    def __init__(self, path: Path) -> None:
        arrays, notes = checkpoints.load(path)
        runtime.start(threads=1)
        import tensorflow as tf

        try:
            require_known_format(path, notes["policy_format"], POLICY_FORMAT)
            self.seed, self.validation_return = notes["seed"], notes["validation_return"]
            self.observation_space, self.action_space = map(spaces.space_of, notes["spaces"])
            self._mean, self._std = arrays["mean"], arrays["std"]
            self.view, self.has_mask = View(**notes.get("view", {})), notes.get("has_mask", False)
            self._scaled = spaces.scaled_parts(self.action_space)
            if notes["policy_format"] == 1 and isinstance(self.action_space, gym.spaces.Box):
                self._scaled = np.array(self.action_space.is_bounded())  # it scaled all or none
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "variables").mkdir()
                for name in _MODEL_FILES:
                    Path(folder, name).write_bytes(arrays[name].tobytes())
                self._model = tf.saved_model.load(folder)
        except KeyError as error:
            raise CheckpointError(f"{path} is not a saved agent: it lacks {error}.") from None

    def wrap(self, env: gym.Env) -> gym.Env:
        """The environment with the frame stack, or the Atari frames, that the agent learned on."""
        return self.view.wrap(env)

    def act(self, obs: Any, mask: Any = None) -> Any:
        """One observation, as `wrap(env)` gives it -> an action in its action space.

        An agent that was trained with an action mask needs one, unless `obs` holds it.
        """
        space = self.observation_space
        # A real number a little outside its bounds does no harm, and a wrong category does.
        if fault := spaces.fault(space, obs, "The observation", box_bounds=False):
            source = "" if self.view == View() else " of `agent.wrap(env)`"
            raise CourseError(
                f"{fault}. Give one observation{source}, without the `info` of `reset`."
            )
        flat = (spaces.flatten(space, obs) - self._mean) / self._std
        if self.has_mask:
            flat = np.concatenate([flat, self._checked_mask(obs, mask)])
        elif mask is not None:
            raise CourseError("This agent was trained without an action mask, so it takes none.")
        action = self._model.act(flat.astype(np.float32)[None]).numpy()[0]
        return spaces.own_action(self.action_space, action, self._scaled)

    def _checked_mask(self, obs: Any, mask: Any) -> np.ndarray:
        if mask is None and isinstance(obs, dict) and masks.KEY in obs:
            mask = obs[masks.KEY][-1] if self.view.frame_stack > 1 else obs[masks.KEY]
        if mask is None:
            raise CourseError(
                "This agent was trained with an action mask. Call "
                '`act(obs, info["action_mask"])`, or `act(obs, env.unwrapped.action_masks())`.'
            )
        return masks.checked(self.action_space, mask, "The action mask")


def load(folder: str | Path, seed: int | None = None) -> Agent:
    """The agent of this seed, or else the one with the best validation return."""
    _, results = read(folder)
    if seed is None:
        seed = max(results, key=lambda each: results[each]["validation_return"])
    if seed not in results:
        raise CourseError(f"{folder} has no finished seed {seed!r}. It has {list(results)}.")
    return Agent(run_folder(folder) / f"seed-{seed}" / POLICY)


def run_folder(folder: str | Path) -> Path:
    """The folder itself, or for a sweep its winner's."""
    folder = Path(folder).expanduser()
    if not (folder / SWEEP).exists():
        return folder
    if winner := read_sweep(folder).get("winner"):
        return folder / winner
    raise CourseError(f"The sweep in {folder} has not finished. Run its `course train` again.")


def read_sweep(folder: Path) -> dict[str, Any]:
    return read_json(folder / SWEEP, SWEEP_FORMAT, "It was left as it is.")


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    if not path.is_file():
        raise CourseError(f"{folder} has no {RECORD}. Name a folder that `course train` wrote.")
    return read_json(path, FORMAT, "It was left as it is.")


def read(folder: str | Path) -> tuple[dict[str, Any], dict[int, dict[str, Any]]]:
    """The run's record, and the notes of each seed that has finished."""
    record = read_record(folder := run_folder(folder))
    found = [checkpoints.notes_of(path) for path in folder.glob(f"seed-*/{POLICY}")]
    if not found:
        raise CourseError(f"No seed in {folder} has finished. Run its `course train` again.")
    return record, {notes["seed"]: notes for notes in sorted(found, key=lambda one: one["seed"])}


def export(act: Any, variables: list) -> dict[str, np.ndarray]:
    """The files of a TensorFlow SavedModel of `act`, a `tf.function` with an input signature."""
    import tensorflow as tf

    module = tf.Module()
    module.used = list(variables)
    module.act = act
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder)
        return {name: np.fromfile(Path(folder, name), np.uint8) for name in _MODEL_FILES}
