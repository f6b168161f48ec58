"""The worker that trains one seed at a time. It sends its files to the controller as bytes."""

import gc
import queue
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from classroom.projects import tasks
from classroom.projects.algorithms import ALGORITHMS
from classroom.projects.environments import Recipe
from classroom.projects.episodes import Episodes, Inputs
from classroom.projects.files import Digests
from classroom.projects.lesson_code import LessonCode
from course import agents, runs, runtime
from course.envs import spaces
from course.errors import NonFiniteError, finite_metrics
from course.runs import checkpoints, reads
from course.runtime import TRAINING_SEEDS

CHECKPOINT, DIVERGED = "latest.npz", "diverged.txt"
VALIDATIONS, POINTS = 10, 100  # in each call of `course train`: evaluations, and rows of history


class Job(NamedTuple):
    seed: int
    settings: dict[str, Any]
    scaling: tasks.Scaling
    is_trial: bool  # of a sweep: it is not tested, and it may diverge
    stored: dict[str, bytes]  # the checkpoint and the history to go on from, or nothing


class Delivery(NamedTuple):
    files: dict[str, bytes]  # for the seed's folder, in the order in which to write them
    read: Digests  # the student's files that went into them


class Report(NamedTuple):
    step: int
    episode_return: float | None
    deliveries: list[Delivery]
    has_cut: bool  # an episode, at the task's limit
    finished: bool


class RemoteTraining(runs.Training):
    """A training in a temporary folder, which calls `deliver` after each checkpoint."""

    def __init__(self, folder: Path, steps: int, state: dict, deliver: Callable[[], None]) -> None:
        super().__init__(folder, steps, state, config=None, curve=None, baselines=None)
        self.origin["settings"] = {}  # the controller compares them, and allows more steps
        self._deliver = deliver

    def save(self, name: str = "latest") -> None:
        super().save(name)
        self._deliver()


class Trainer:
    def __init__(self, task: tasks.Task, algo: str, code: LessonCode, steps: int) -> None:
        runtime.start(threads=1)
        self.task, self.steps = task, steps
        with reads.watching() as self._read_earlier:
            lesson = code.run()
            defined = vars(lesson).items()
            self._fallbacks = [k for k, it in defined if callable(it) and "is_fallback" in dir(it)]
            self.algorithm = ALGORITHMS[algo](lesson, task, steps)
            for recipe in (task.training, task.testing):
                recipe.make(0).close()  # so that its modules are loaded with the controller's seed
        self._thread = ThreadPoolExecutor(1)
        self._outbox: queue.SimpleQueue[Delivery] = queue.SimpleQueue()

    def describe(self, changes: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], list[str]]:
        """All the hyperparameters for each set of changes, and the exercises not attempted."""
        settings = []
        for each in changes:
            self.algorithm.configure(each)
            settings.append(self.algorithm.settings)
        return settings, self._fallbacks

    def start(self, job: Job) -> Report:
        self._job, self._has_cut = job, False
        self._training: runs.Training | None = None
        self._latest_return: float | None = None
        self._running = self._thread.submit(self._run)
        return self.poll()

    def poll(self) -> Report:
        has_ended = bool(wait([self._running], timeout=0.5).done)
        deliveries = [self._outbox.get() for _ in range(self._outbox.qsize())]
        finished = has_ended and not deliveries
        if finished:  # an error waits until the last checkpoint has been sent
            self._running.result()
        step = self._training.step if self._training else 0
        return Report(step, self._latest_return, deliveries, self._has_cut, finished)

    def _run(self) -> None:
        gc.collect()  # the last job's graphs are large, and Python is slow to free them
        with tempfile.TemporaryDirectory() as temporary:
            self._folder = Path(temporary)
            for name, content in self._job.stored.items():
                (self._folder / name).write_bytes(content)
            try:
                with reads.watching() as self._read:
                    notes = self._train()
                    if not self._job.is_trial:
                        notes["test_returns"] = self._evaluate(tasks.TEST_SEEDS)
                self._save_policy(notes)
            except NonFiniteError as error:
                if not self._job.is_trial:
                    raise
                (self._folder / DIVERGED).write_text(f"{error}\n", encoding="utf-8")
            self._deliver()

    def _save_policy(self, notes: dict[str, Any]) -> None:
        task, job = self.task, self._job
        notes |= {"seed": job.seed, "policy_format": agents.POLICY_FORMAT}
        notes["spaces"] = [spaces.describe(task.observations), spaces.describe(task.actions)]
        notes |= {"has_mask": task.has_mask, "view": task.testing.view._asdict()}
        model = agents.export(self._act, self.algorithm.policy_variables())
        scaling = dict(zip(("mean", "std"), job.scaling, strict=True))
        checkpoints.save(self._folder / agents.POLICY, scaling | model, notes)

    def _make(self, recipe: Recipe, seed: int) -> Inputs:
        return Inputs(recipe.make(seed), self._job.scaling, self.algorithm.size)

    def _begin(self, rng: np.random.Generator, returns: list[float]) -> list[Episodes]:
        """Make the agent, and give the environments in which it trains."""
        import tensorflow as tf

        algorithm = self.algorithm
        algorithm.configure(self._job.settings)
        count, scale = algorithm.settings.get("num_envs", 1), algorithm.settings["reward_scale"]
        envs = [
            Episodes(self._make(self.task.training, int(seed)), rng, scale, returns.append)
            for seed in rng.integers(TRAINING_SEEDS, size=count)
        ]
        algorithm.begin(self._job.seed, envs[0])
        self._act = tf.function(
            lambda obs: algorithm.best_action(obs),
            [tf.TensorSpec([None, algorithm.size])],
            autograph=False,
        )
        return envs

    def _train(self) -> dict[str, Any]:
        """Leaves the weights with the best validation return in the agent, and gives a summary."""
        rng = np.random.default_rng([self._job.seed, 2])  # for the seeds of the episodes
        returns: list[float] = []  # of the episodes since the history's last row
        envs = self._begin(rng, returns)
        variables = self.algorithm.policy_variables()
        best_weights = [np.array(variable) for variable in variables]
        best_return = np.array(-np.inf)
        state = self.algorithm.state() | {"best": best_weights, "best_return": best_return}
        state["episode_seeds"] = rng
        training = self._training = RemoteTraining(self._folder, self.steps, state, self._deliver)
        training.fingerprint = lambda: {"episodes": [x.episode for x in envs], "returns": returns}
        if self._job.stored:
            notes = checkpoints.notes_of(self._folder / CHECKPOINT)
            returns += notes["returns"]
            for env, episode in zip(envs, notes["episodes"], strict=True):
                env.to_replay = episode

        def validate() -> None:
            finite_metrics({"a weight": sum(np.sum(each) for each in variables)})
            with training.paused():
                score = np.mean(self._evaluate(tasks.VALIDATION_SEEDS))
            training.log(validation_return=score)
            if score >= best_return:
                best_return[...] = score
                for kept, variable in zip(best_weights, variables, strict=True):
                    kept[...] = variable

        def advance(steps: int, **metrics: float) -> None:
            before = training.step
            training.step += steps

            def ends_one_of(parts: int) -> bool:
                return before * parts // self.steps != training.step * parts // self.steps

            if ends_one_of(POINTS) and returns:
                self._latest_return = float(np.mean(returns))
                self._has_cut |= any(env.env.has_cut for env in envs)
                returns.clear()
                training.log(episode_return=self._latest_return)
            training.log(**metrics)
            if ends_one_of(VALIDATIONS):
                validate()
                if training.running:  # the end of the block saves the last step
                    training.save()
            training.advance(0)  # last, so that its checkpoint has this step's validation

        with training:
            self.algorithm.train(envs, training.step, advance)
        for env in envs:
            env.close()
        for variable, kept in zip(variables, best_weights, strict=True):
            variable.assign(kept)

        def curve(metric: str) -> np.ndarray:
            return training.history.reindex(columns=["step", metric]).dropna().to_numpy()

        curves = {"curve": curve("episode_return"), "validation_curve": curve("validation_return")}
        return {"step": training.step, "validation_return": best_return, **curves}

    def _evaluate(self, seeds: range) -> list[float]:
        envs = [self._make(self.task.testing, seed) for seed in seeds]
        playing = {env: env.reset(seed=seed)[0] for env, seed in zip(envs, seeds, strict=True)}
        while playing:
            actions = self._act(np.array([*playing.values()])).numpy()
            for env, action in zip(list(playing), actions, strict=True):
                playing[env], _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    del playing[env]
                    env.close()
        self._has_cut |= any(env.has_cut for env in envs)
        return [env.episode_return for env in envs]

    def _deliver(self) -> None:
        files = {}
        # A checkpoint points into the history, so it is written last.
        for path in sorted(self._folder.iterdir(), key=lambda path: path.suffix == ".npz"):
            files[path.name] = path.read_bytes()
            if path.suffix == ".npz":
                path.unlink()  # a worker that is killed leaves its folder behind
        # What an earlier job has imported or cached goes into this one too.
        read = self._read.items()
        self._read_earlier |= {name: x for name, x in read if Path(name).parent != self._folder}
        self._outbox.put(Delivery(files, dict(self._read_earlier)))
