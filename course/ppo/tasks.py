"""PPO on a Gymnasium task: its environments, a fitting agent, training and evaluation."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from course import runs
from course.envs import sources, spaces
from course.errors import CourseError, require_count
from course.ppo import lesson
from course.ppo.agent import PPO, Config
from course.ppo.distributions import distribution_for
from course.ppo.rollouts import Bounded, Collector, check_envs
from course.runtime import HELD_OUT, TRAINING_SEEDS


def train(
    run: runs.Run,
    name: str,
    seed: int,
    agent: PPO,
    envs: VectorEnv,
    steps: int,
    baselines: Mapping[str, float] | None = None,
) -> runs.Training:
    """Train `agent` afresh, or resume it, in the run's folder `<name>/<seed>`."""
    check_envs(envs)
    agent.reset(seed)
    with run.training(
        name,
        seed,
        steps=steps,
        state=agent.state(),
        config=asdict(agent.config),
        curve="episode_return",
        baselines=baselines,
    ) as training:
        collector = Collector(envs, int(agent.rng.integers(TRAINING_SEEDS)))
        while training.running:
            rollout = collector.collect(agent)
            log = agent.learn(rollout, training.step / steps)
            score = collector.envs.mean_return()
            training.advance(rollout.reward.size, episode_return=score, **log.mean())
    return training


def evaluate(
    act: Callable[[np.ndarray], np.ndarray],
    envs: VectorEnv,
    seed: int = HELD_OUT,
    max_steps: int = 100_000,
) -> np.ndarray:
    """The return of one episode in each environment. `train` never uses the default seed."""
    envs = Bounded(envs)
    obs: Any = envs.reset(seed=seed)[0]
    total, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    for _ in range(max_steps):
        obs, reward, terminated, truncated, _ = envs.step(act(obs))
        total += playing * reward
        playing &= ~(terminated | truncated)
        if not playing.any():
            return total
    raise CourseError(f"An episode outlasted {max_steps:,} steps. Give it a TimeLimit wrapper.")


def make_envs(env: sources.Source, num_envs: int = 32, **options: Any) -> VectorEnv:
    """Copies of a Gymnasium environment, given by its name, "file.py:Name", class or function.

    Observations become flat float32 vectors. Discrete actions count from 0, and those of a bounded
    Box run from -1 to 1. `options` go to the environment.
    """
    require_count("num_envs", num_envs)
    make = sources.maker(env, **options)
    copies = [lambda: spaces.Flat(make())] * num_envs
    envs = gym.vector.SyncVectorEnv(copies, autoreset_mode=AutoresetMode.SAME_STEP)
    sources.require_separate(envs.envs)
    return envs


def agent_for(envs: VectorEnv, config: Config | None = None) -> PPO:
    """A PPO agent with `mlp` and the distribution that suits these environments' actions."""
    check_envs(envs)
    outputs, distribution = distribution_for(envs.single_action_space)
    match envs.single_observation_space.shape:
        case (inputs,):
            config = config or Config(num_envs=envs.num_envs)
            return PPO(partial(lesson.mlp, inputs, outputs), distribution, config)
    raise CourseError(
        f"There is no ready-made agent for the observations {envs.single_observation_space}. "
        "`ppo.make_envs` flattens them; or give `PPO` a network of your own."
    )
