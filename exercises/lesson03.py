"""Checks for the workbook of lesson 03."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
import tensorflow as tf
from numpy.random import Generator

from course.checks import answers
from course.checks.comparing import Check, Inputs, Mistake, Observed, Target, call
from course.checks.verdicts import expect

from .inputs import expect_repeatable, fraction, numbers
from .tensors import as_tensors, flat_weights, in_graph, sgd, with_gradients

TIME, GAMES = 3, 2


def _bytes(rng: Generator, *shape: int) -> np.ndarray:
    return rng.integers(256, size=shape, dtype=np.uint8)


def _observe_bytes(function: Callable, inputs: Inputs) -> Observed:
    observed = call(function, inputs)
    dtype = observed["the result"].dtype
    expect(dtype == np.uint8, f"the result has dtype {dtype}: frames must stay `np.uint8`.")
    return observed


class Noise(gym.Env):
    """Small random screens."""

    observation_space = gym.spaces.Box(0, 255, (8, 4, 3), np.uint8)
    action_space = gym.spaces.Discrete(1)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        screen = _bytes(self.np_random, 8, 4, 3)
        lit_rows = self.np_random.random((8, 1, 1)) < 0.5
        return screen * lit_rows, 0.0, False, False, {}


def _draw_chain(rng: Generator, lesson: Any) -> Inputs:
    choices: dict[str, list] = {
        "crop": [None, (2, 6)],
        "grey": [False, True],
        "size": [None, 2],
        "threshold": [None, 0, int(rng.integers(40, 90)), "adaptive"],
        "stack": [2, 3],
    }
    chosen = {name: options[rng.integers(len(options))] for name, options in choices.items()}
    return {"env": Noise(), "frames": lesson.Frames(**chosen)}


def _observe_chain(wrap: Callable, inputs: Inputs) -> Observed:
    env = wrap(*inputs.values())
    expect(isinstance(env, gym.Env), "return the wrapped environment.")
    seen = np.array([env.reset(seed=0)[0], *(env.step(0)[0] for _ in range(3))])
    return {
        f"the observation's shape, with {inputs['frames']},": seen.shape[1:],
        f"the sequence of observations, with {inputs['frames']},": seen,
    }


def _observe_network(make: Callable, inputs: Inputs) -> Observed:
    network = make(*inputs.values())
    expect(isinstance(network, tf.keras.Model), "return the network, a Keras model.")
    rng = np.random.default_rng(0)
    obs = numbers(rng, 2, *inputs["obs_shape"]) / 1000
    outputs = network(obs[:1])
    expect(isinstance(outputs, list | tuple) and len(outputs) == 2, "it should have two outputs.")
    shapes = [tuple(each.shape) for each in outputs]
    wanted = [(1, inputs["actions"]), (1,)]
    expect(
        shapes == wanted, f"for 1 observation the outputs have {shapes}, and should have {wanted}."
    )
    observed = {
        "the number of weights": len(flat_weights(network)),
        "whether the first logits are all 0": not np.any(outputs[0]),
    }
    # Weights are set by their shape, so that the order in which the heads were made doesn't matter.
    network.set_weights(
        [np.random.default_rng(a.shape).normal(size=a.shape) for a in network.get_weights()]
    )
    return observed | {"the output with fixed weights": np.column_stack(network(1000 * obs)) / 100}


def _observe_draws(sample: Callable, inputs: Inputs) -> Observed:
    logits, rng = inputs.values()
    sample(logits, rng)  # its shape and type are checked on this small array
    many = np.tile(logits, (10_000, 1))
    expect_repeatable(lambda rng: sample(many[:99], rng))
    chosen = np.reshape(sample(many, rng), (-1, len(logits)))
    return {"the share of each action, for each row": np.eye(logits.shape[1])[chosen].mean(axis=0)}


class Counters:
    """In place of the lesson's `Pixels`: an observation that follows the actions."""

    def __init__(self, rng: Generator) -> None:
        self._rng = np.random.default_rng(rng.integers(2**30))
        self.obs = _bytes(rng, GAMES, 1, 1, 1)

    def step(self, action: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.obs = (self.obs + 1 + 40 * action.reshape(self.obs.shape)).astype(np.uint8)
        return numbers(self._rng, GAMES).astype(np.float32), self._rng.random(GAMES) < 0.3


def _observe_rollout(collect: Callable, inputs: Inputs) -> Observed:
    calls = []

    def predict(obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        calls.append(obs)
        return np.sin(obs[:, 0, 0] * np.arange(3.0)), obs[:, 0, 0, 0] / 10

    observed = call(collect, {"predict": predict} | inputs)
    return observed | {"the number of calls of `predict`": len(calls)}


def _draw_rollout(rng: Generator, **value: np.ndarray) -> Inputs:
    flags = {"terminated": rng.random((TIME, GAMES)) < 0.3, "gamma": fraction(rng)}
    return {"reward": numbers(rng, TIME, GAMES), **value, **flags}


def _draw_losses(rng: Generator, _: Any) -> Inputs:
    outputs = as_tensors(logits=numbers(rng, 3, 4) * [[1], [1], [300]], value=numbers(rng, 3))
    data = as_tensors(advantage=numbers(rng, 3), target=numbers(rng, 3))
    return outputs | {"action": tf.constant(rng.integers(4, size=3))} | data


def _observe_losses(losses: Callable, inputs: Inputs) -> Observed:
    def total(*arguments: tf.Tensor) -> tf.Tensor:
        return tf.add_n(losses(*arguments))

    names = "the policy loss", "the value loss", "the entropy"
    observed = dict(zip(names, losses(*inputs.values()), strict=True))
    return observed | with_gradients(total, inputs, sources=("logits", "value"))


def _draw_step(rng: Generator, _: Any) -> Inputs:
    weights = tf.Variable(numbers(rng, 3), dtype=tf.float32)
    optimizer = sgd(fraction(rng), [weights])
    gradient = as_tensors(gradient=numbers(rng, 3) * rng.choice([0.1, 2]))
    return {"optimizer": optimizer, "weights": weights, **gradient, "max_norm": fraction(rng)}


def _observe_step(step: Callable, inputs: Inputs) -> Observed:
    step(*inputs.values())
    observed = {"`weights` after the call": inputs["weights"].numpy()}
    in_graph(
        lambda gradient: step(*(inputs | {"gradient": gradient}).values()),
        {"gradient": inputs["gradient"]},
    )
    return observed


class TimedTeam:
    """Workers on a simulated clock, each with its own pace. A gradient names its weights."""

    def __init__(self, paces: np.ndarray) -> None:
        self._paces, self._now = paces, 0.0
        self._jobs: dict[int, tuple[float, Any]] = {}

    def __len__(self) -> int:
        return len(self._paces)

    @property
    def busy(self) -> int:
        return len(self._jobs)

    def submit(self, index: int, method: str, *job: Any) -> None:
        expect(method == "learn" and len(job) == 2, 'submit `index, "learn", *shared.job()`.')
        expect(index not in self._jobs, f"worker {index} is still busy with its last rollout.")
        expect(self._now < 1000, "the loop does not stop.")
        report = SimpleNamespace(gradient=np.array([index, job[0]]))
        self._jobs[index] = self._now + self._paces[index], report

    def next(self) -> tuple[int, Any]:
        expect(self._jobs, "`team.next()` would wait for ever, since no worker is busy.")
        index = min(self._jobs, key=lambda each: self._jobs[each][0])
        self._now, report = self._jobs.pop(index)
        return index, report


def _observe_controller(controller: Callable, inputs: Inputs) -> Observed:
    team, staleness, applied = TimedTeam(inputs["each worker's seconds for a rollout"]), [], []
    shared = SimpleNamespace(updates=inputs["shared.updates at the start"])

    def apply(gradient: np.ndarray) -> None:
        applied.append(gradient)
        shared.updates += 1

    shared.job, shared.apply = lambda: (shared.updates, 0.01), apply
    controller(team, shared, inputs["rollouts"], lambda report, stale: staleness.append(stale))
    expect(not team.busy, "a worker is still busy at the end: start only `rollouts` rollouts.")
    return {
        "the list of applied gradients, as [worker, updates in its weights],": applied,
        "the staleness given to each call of `callback`": staleness,
    }


_RETURN_MISTAKES = [
    Mistake(" * ~terminated[t]", "", "it goes on across a termination."),
    Mistake(
        "terminated[t]",
        "terminated[-1 - t]",
        "`terminated` runs the other way from the rewards: that is the original's bug.",
    ),
    Mistake("~terminated", "terminated", "keep what follows where it has *not* terminated."),
    Mistake(
        "reversed(range(len(reward)))", "range(len(reward))", "go from the last step to the first."
    ),
]

CHECKS = {
    "threshold": Check(
        lambda rng, _: {
            "frames": _bytes(rng, 2, 3, 1) // 32 + 85,
            "level": int(rng.integers(86, 91)),
        },
        [
            Mistake("frames > ", "frames >= ", "a pixel equal to `level` must become 0."),
            Mistake("np.uint8(255)", "np.uint8(1)", "the bright value is 255."),
            Mistake("np.uint8(255)", "frames", "a bright pixel becomes 255, whatever it was."),
            Mistake("frames > ", "frames <= ", "bright and dark are swapped."),
        ],
        _observe_bytes,
    ),
    "wrap": Check(
        _draw_chain,
        [
            Mistake(
                "frames.threshold is not None",
                "frames.threshold",
                "a threshold of 0 is skipped: test with `is not None`.",
            ),
            Mistake("if frames.grey", "if True", "convert to grey only if `frames.grey`."),
            Mistake(
                "np.concatenate(stack, axis=-1)",
                "stack.reshape(*stack.shape[1:3], -1)",
                "`reshape` alone mixes the frames: join them with `np.concatenate`.",
            ),
            Mistake("axis=-1", "axis=0", "join the stack along the channels, the last axis."),
            Mistake("(stack, axis", "(stack[::-1], axis", "the newest frame comes last."),
            Mistake(
                "transformed(env, lambda stack: np.concatenate(stack, axis=-1))",
                "env",
                "the stack is still the first axis: join it along the channels.",
            ),
        ],
        _observe_chain,
        trials=40,
    ),
    "push_frames": Check(
        lambda rng, _: {
            "obs": _bytes(rng, GAMES, 1, 1, 3 * (channels := int(rng.integers(1, 3)))),
            "frames": _bytes(rng, GAMES, 1, 1, channels),
            "restarted": rng.random(GAMES) < 0.4,
        },
        [
            Mistake(
                "[obs[..., channels:], frames]",
                "[frames, obs[..., :-channels]]",
                "the newest frame comes last.",
            ),
            Mistake(
                "obs[..., channels:]",
                "obs[..., :-channels]",
                "drop the oldest frame, which is the first.",
            ),
            Mistake(
                "new_obs[restarted] =", "_ =", "a restarted game still shows frames of the old one."
            ),
            Mistake(
                "np.tile(frames[restarted], obs.shape[-1] // channels)",
                "frames[restarted].repeat(3, -1)",
                "with several channels, repeat whole frames (`np.tile`) and not each channel.",
            ),
        ],
        _observe_bytes,
    ),
    "make_network": Check(
        lambda rng, _: {
            "obs_shape": (12, 12, int(rng.integers(1, 5))),
            "actions": int(rng.integers(4, 7)),
        },
        [
            Mistake(', "same"', ', "valid"', 'the first convolution has the padding "same".'),
            Mistake("Dense(128, **relu())", "Dense(128)", "the hidden layer's ReLU is missing."),
            Mistake(', kernel_initializer="zeros"', "", "the actor's head starts at zero."),
            Mistake(
                "Dense(actions,", 'Dense(actions, "softmax",', "the actor gives logits: no softmax."
            ),
        ],
        _observe_network,
        trials=1,
        tolerance=1e-2,
    ),
    "sample_actions": Check(
        lambda rng, _: {
            "logits": rng.permuted(np.array([[0, 1, 3], [-1, -1, 0.5]]), axis=1) + numbers(rng, 1),
            "rng": rng,
        },
        [
            Mistake(
                "logits + rng.gumbel(size=logits.shape)",
                "logits",
                "that is always the most probable action: sample.",
            ),
            Mistake(
                "rng.gumbel(", "rng.normal(", "only Gumbel noise gives the softmax's probabilities."
            ),
            Mistake("(logits +", "(-logits +", "a higher logit makes an action more likely."),
        ],
        _observe_draws,
        trials=2,
        tolerance=0.035,  # five standard errors of the difference between two samples
    ),
    "collect": Check(
        lambda rng, _: {"pixels": Counters(rng), "steps": TIME, "rng": rng},
        [
            Mistake(
                "append((obs,",
                "append((pixels.obs,",
                "store the observation that the action was chosen for.",
            ),
            Mistake(
                "predict(pixels.obs)[1]",
                "value",
                "the last value is that of the observation *after* the last step.",
            ),
            Mistake(
                "sample_actions(logits, rng)", "logits.argmax(axis=1)", "act with `sample_actions`."
            ),
        ],
        _observe_rollout,
        trials=5,
    ),
    "n_step_returns": Check(
        lambda rng, _: _draw_rollout(rng, last_value=numbers(rng, GAMES)),
        [
            *_RETURN_MISTAKES,
            Mistake("(reward), last_value", "(reward), 0.0", "start from `last_value`."),
        ],
    ),
    "gae": Check(
        lambda rng, _: (
            _draw_rollout(rng, value=numbers(rng, TIME + 1, GAMES)) | {"gae_lambda": fraction(rng)}
        ),
        [
            *_RETURN_MISTAKES,
            Mistake(
                "discount * value",
                "gamma * value",
                "the next value must be dropped at a termination too.",
            ),
            Mistake(
                "discount * gae_lambda",
                "gamma * gae_lambda",
                "the next advantage must be dropped at a termination too.",
            ),
            Mistake(" * gae_lambda", "", "the decay is gamma times lambda, and lambda is missing."),
        ],
    ),
    "losses": Check(
        _draw_losses,
        [
            Mistake("policy_loss = -", "policy_loss = ", "the policy loss has the wrong sign."),
            Mistake("(-tf.reduce_sum", "(tf.reduce_sum", "the entropy has the wrong sign."),
            Mistake(", axis=1", "", "the entropy is summed over the whole batch: sum over axis 1."),
            Mistake(
                "value_loss = ",
                "value_loss = 0.5 * ",
                "the value loss has no factor: its weight comes later.",
            ),
            Mistake(
                "tf.nn.log_softmax(logits)",
                "tf.math.log(tf.nn.softmax(logits))",
                "large logits break it: use `tf.nn.log_softmax`.",
            ),
        ],
        _observe_losses,
        trials=4,
        tolerance=1e-3,
    ),
    "apply_gradient": Check(
        _draw_step,
        [
            Mistake(
                "tf.clip_by_norm(gradient, max_norm)", "gradient", "the gradient is not clipped."
            ),
            Mistake(
                "tf.clip_by_norm(gradient, max_norm)",
                "tf.clip_by_value(gradient, -max_norm, max_norm)",
                "clipping each entry changes the direction: scale the whole vector.",
            ),
            Mistake(
                "tf.clip_by_norm(gradient, max_norm)",
                "gradient * max_norm / tf.norm(gradient)",
                "a short gradient must stay as it is.",
            ),
            Mistake(
                "[(tf", "[(-tf", "the optimiser subtracts the gradient itself: don't negate it."
            ),
        ],
        _observe_step,
        trials=12,
    ),
    "a3c": Check(
        lambda rng, _: {
            "each worker's seconds for a rollout": rng.uniform(1, 3, 3).round(3),
            "shared.updates at the start": int(rng.integers(1, 5)),
            "rollouts": int(rng.choice([2, 7, 8])),
        },
        [
            Mistake(
                "shared.updates - sent_at[index]",
                "shared.updates + 1 - sent_at[index]",
                "the staleness is one too high: compute it before you apply the gradient.",
            ),
            Mistake(
                "sent_at[index] = shared.updates",
                "sent_at[index] = 0",
                "`shared.updates` need not be 0 at the start.",
            ),
            Mistake(
                "sent_at[index], started = shared.updates, started + 1",
                "started += 1",
                "record `shared.updates` again at every `submit`.",
            ),
            Mistake("shared.apply(report.gradient)", "pass", "no gradient is applied."),
        ],
        _observe_controller,
    ),
    "motion": Check(
        lambda rng, _: {"obs": _bytes(rng, 1, 2, 2, 4)},
        [
            Mistake(
                " / 255 - obs[..., -2:-1] / 255",
                ".__sub__(obs[..., -2:-1]) / 255",
                "bytes wrap round below 0: convert to floats before you subtract.",
            ),
            Mistake("/ 255", "/ 1", "divide by 255."),
            Mistake("/ 255", "/ -255", "the sign is wrong: the newest frame is the last."),
        ],
    ),
    "rmsprop": Check(
        lambda rng, _: (
            {"weights": numbers(rng, 3), "v": abs(numbers(rng, 3)), "gradient": numbers(rng, 3)}
            | {name: fraction(rng) for name in ("learning_rate", "rho", "epsilon")}
        ),
        [
            Mistake("(new_v + epsilon)", "(v + epsilon)", "divide by the *new* average."),
            Mistake(
                "np.sqrt(new_v + epsilon)",
                "(np.sqrt(new_v) + epsilon)",
                "ε must be inside the root.",
            ),
            Mistake("rho * v + (1 - rho) *", "(1 - rho) * v + rho *", "ρ and 1 - ρ are swapped."),
        ],
    ),
    "applied": Check(
        lambda rng, _: {
            "arrivals": rng.integers(4, size=10).tolist(),
            "limit": int(rng.integers(1, 3)),
        },
        [
            Mistake("+= is_fresh", "+= 1", "a dropped gradient is not an update."),
            Mistake("<=", "<", "a staleness equal to the limit is still allowed."),
            Mistake(
                "        sent_at[worker] = updates",
                "        if is_fresh: sent_at[worker] = updates",
                "a worker whose gradient is dropped still gets the new weights.",
            ),
        ],
    ),
}


def _test_score(student: Any, run: Any) -> float:
    worked, config = answers.lesson_named("03_a3c_pong").worked, student.Config()
    with student.start_team(config, 0, None) as team:
        shared, training = student.train(run, team, config, **worked.UNTIL_IT_WINS)
        training.restore("best")
        return worked.evaluate(team, shared.average.numpy(), worked.TEST_SEEDS)[0].mean()


TARGET = Target(
    "eval_score",
    _test_score,
    limit=10,
    higher_is_better=True,
    exercises=[
        "threshold",
        "push_frames",
        "make_network",
        "sample_actions",
        "collect",
        "gae",
        "losses",
        "apply_gradient",
        "a3c",
    ],
)
