"""Stable-Baselines3 on LunarLander-v3: seconds until each seed is solved, or until it is stopped.

The zoo recipe is the LunarLander entry of hyperparams/ppo.yml in
https://github.com/DLR-RM/rl-baselines3-zoo.
"""

import json
import sys
from functools import partial
from typing import Any

import gymnasium as gym
from racing import race
from referees import LanderReferee
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize


def lander() -> gym.Env:
    """Given a name, `make_vec_env` turns rendering on, and the exhaust then slows every step."""
    return gym.make("LunarLander-v3")


def zoo_ppo(seed: int, lesson: dict[str, Any]) -> tuple[PPO, int]:
    model = PPO(
        "MlpPolicy",
        make_vec_env(lander, 16, seed),
        n_steps=1024,
        batch_size=64,
        n_epochs=4,
        gamma=0.999,
        gae_lambda=0.98,
        ent_coef=0.01,
        seed=seed,
    )
    return model, 1_000_000


def ppo_like_ours(seed: int, lesson: dict[str, Any]) -> tuple[PPO, int]:
    """The lesson's settings. The default network already has the lesson's shape."""

    def scaled(env: gym.Env) -> gym.Env:
        return gym.wrappers.TransformReward(env, lambda reward: lesson["reward_scale"] * reward)

    envs = make_vec_env(lander, lesson["num_envs"], seed, wrapper_class=scaled)
    model = PPO(
        "MlpPolicy",
        VecNormalize(envs, norm_reward=False, clip_obs=5),
        learning_rate=lambda left: lesson["learning_rate"] * max(left, 0),
        n_steps=lesson["rollout_steps"],
        batch_size=lesson["minibatch_size"],
        n_epochs=lesson["epochs"],
        gamma=lesson["gamma"],
        gae_lambda=lesson["gae_lambda"],
        clip_range=lesson["clip"],
        ent_coef=lesson["entropy_weight"],
        seed=seed,
    )
    return model, lesson["steps"]


RECIPES = {"zoo PPO": zoo_ppo, "PPO like ours": ppo_like_ours}

if __name__ == "__main__":
    asked = json.loads(sys.argv[1])
    rules = LanderReferee, asked["clock"], asked["limit"]
    results = {
        name: [race(partial(recipe, seed, asked["lesson"]), *rules) for seed in asked["seeds"]]
        for name, recipe in RECIPES.items()
    }
    print(json.dumps(results))
