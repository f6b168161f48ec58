"""Between an environment's own spaces and the flat ones that a network works with."""

from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import Space, spaces

from course.errors import CourseError

NO_LIMIT = 1e9  # a bound of an action that lies this far from 0 stands for infinity


def flatten(space: Space, obs: Any) -> np.ndarray:
    """A new float64 vector, in which a discrete number is one-hot."""
    if isinstance(space, spaces.Box):  # Gymnasium would round to the space's type
        return np.array(obs, np.float64).ravel()
    if isinstance(space, spaces.Dict):
        return np.concatenate([flatten(part, obs[key]) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return np.concatenate([flatten(*pair) for pair in zip(space, obs, strict=True)])
    if isinstance(space, spaces.Text):  # Gymnasium's order of characters differs between processes
        known = sorted(space.character_set)
        codes = [known.index(character) for character in obs]
        padding = [len(known)] * (space.max_length - len(obs))
        return np.array(codes + padding, np.float64)
    if isinstance(space, spaces.OneOf):
        part = flatten(space[obs[0]], obs[1])
        return np.r_[obs[0], part, np.full(spaces.flatdim(space) - 1 - len(part), part[0])]
    is_array = isinstance(space, spaces.MultiDiscrete | spaces.Discrete)
    return np.array(spaces.flatten(space, np.asarray(obs, int) if is_array else obs), np.float64)


def fault(space: Any, value: Any, name: str, box_bounds: bool = True) -> str:
    """Why `value` is not in `space`, or nothing. Another type of number is no fault.

    Without `box_bounds`, a Box takes any finite numbers of its shape.
    """

    def in_parts(keys: Iterable) -> str:
        faults = (fault(space[key], value[key], f"{name}[{key!r}]", box_bounds) for key in keys)
        return next(filter(None, faults), "")

    if isinstance(space, spaces.Dict):
        if not isinstance(value, dict) or value.keys() != space.keys():
            return f"{name} should be a dict with the keys {list(space)}, and is {value!r:.80}"
        return in_parts(space)
    if isinstance(space, spaces.Tuple):
        if not isinstance(value, tuple | list | np.ndarray) or len(value) != len(space):
            return f"{name} should be a tuple of {len(space)}, and is {value!r:.80}"
        return in_parts(range(len(space)))
    if space.shape is not None:
        try:
            array = np.asarray(value, np.float64)
        except (TypeError, ValueError):
            return f"{name} should hold numbers, and is {value!r:.80}"
        if array.shape != space.shape:
            return f"{name} has the shape {array.shape}, and its space has {space.shape}"
        if not np.isfinite(array).all():
            return f"{name} holds NaN or infinity: {value!r:.80}"
        if isinstance(space, spaces.Box) and not box_bounds:
            return ""
        cast = array.astype(space.dtype)
        if (cast.dtype.kind == "f" or (cast == array).all()) and space.contains(cast):
            return ""
    elif space.contains(value):
        return ""
    return f"{name} is {value!r:.80}, which is outside its space, {space!r:.200}"


def limits(box: spaces.Box) -> tuple[np.ndarray, np.ndarray]:
    """The bounds, with infinity for those that mean no limit, such as float32's largest number."""
    huge = min(NO_LIMIT, float(np.finfo(box.low.dtype).max)) if _is_real(box) else NO_LIMIT
    low, high = box.low.astype(float), box.high.astype(float)
    # Two large bounds of one sign, such as 1e9 and 6e9, are meant as they are.
    has_low = box.bounded_below & ((low > -huge) | (low / 1e3 > high))
    has_high = box.bounded_above & ((high < huge) | (high / 1e3 < low))
    return np.where(has_low, low, -np.inf), np.where(has_high, high, np.inf)


def is_limited(box: spaces.Box) -> np.ndarray:
    """Which of its numbers have a limit on both sides."""
    return np.isfinite(limits(box)).all(axis=0)


def _is_real(box: spaces.Box) -> bool:
    return box.low.dtype.kind == "f"


def flat_actions(space: Space) -> Space:
    """What a policy chooses from: numbers that count from 0, or that run from -1 to 1.

    A number without limits keeps its own scale.
    """
    match space:
        case spaces.Discrete():
            return spaces.Discrete(space.n)
        case spaces.MultiDiscrete():
            return spaces.MultiDiscrete(space.nvec.ravel())
        case spaces.MultiBinary():
            return spaces.MultiBinary(spaces.flatdim(space))
        case spaces.Box():
            (low, high), scaled = limits(space), is_limited(space)
            low, high = np.where(scaled, -1, low).ravel(), np.where(scaled, 1, high).ravel()
            return spaces.Box(np.float32(low), np.float32(high))
    return space


def scaled_parts(space: Space) -> np.ndarray | None:
    """Which numbers of a Box run from -1 to 1 in `flat_actions(space)`."""
    return is_limited(space) if isinstance(space, spaces.Box) else None


def own_action(space: Space, action: Any, scaled: Any = None) -> Any:
    """A member of `space`, for a policy's choice from `flat_actions(space)`.

    `scaled` is `scaled_parts(space)`, which a caller can work out once.
    """
    match space:
        case spaces.Discrete():
            return int(action) + int(space.start)
        case spaces.MultiDiscrete():
            return (np.reshape(action, space.shape) + space.start).astype(space.dtype)
        case spaces.MultiBinary():
            return np.reshape(action, space.shape).astype(space.dtype)
        case spaces.Box():
            value, low, high = (
                np.reshape(x, space.shape).astype(float) for x in (action, space.low, space.high)
            )
            whole = not _is_real(space)
            scaled = is_limited(space) if scaled is None else scaled
            # Each whole number gets an equal share of the range.
            first = np.where(scaled, low - whole / 2, 0)
            last = np.where(scaled, high + whole / 2, 0)
            value = np.where(scaled, first + (value + 1) / 2 * (last - first), value)
            return np.asarray((value.round() if whole else value).clip(low, high), space.dtype)
    return action


class Flat(gym.Wrapper):
    """Observations as float32 vectors, less `mean` and over `std`; actions as `flat_actions`."""

    def __init__(self, env: gym.Env, mean: Any = 0.0, std: Any = 1.0) -> None:
        super().__init__(env)
        if not env.observation_space.is_np_flattenable:
            raise CourseError(
                f"The observations must have a fixed size, and {env.observation_space} has none. "
                "Pad them to their largest size, in a Box."
            )
        bounds: Any = spaces.flatten_space(env.observation_space)
        with np.errstate(over="ignore"):
            low, high = (np.float32((each - mean) / std) for each in (bounds.low, bounds.high))
        self.observation_space, self._scaling = spaces.Box(low, high), (mean, std)
        self._own = env.observation_space, env.action_space
        self.action_space = flat_actions(env.action_space)
        self._scaled = scaled_parts(env.action_space)

    def _flat(self, obs: Any) -> np.ndarray:
        mean, std = self._scaling
        return ((flatten(self._own[0], obs) - mean) / std).astype(np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        obs, info = self.env.reset(seed=seed, options=options)
        return self._flat(obs), info

    def step(self, action: Any) -> Any:
        obs, *rest = self.env.step(own_action(self._own[1], action, self._scaled))
        return self._flat(obs), *rest


def with_arrays(make: Callable[[], gym.Env]) -> gym.Env:
    """The environment, with its observations flattened if a part of them is not an array."""

    def is_arrays(space: Space) -> bool:
        if isinstance(space, spaces.Dict):
            return all(map(is_arrays, space.values()))
        if isinstance(space, spaces.Tuple):
            return all(map(is_arrays, space))
        return space.shape is not None

    env = make()
    if is_arrays(env.observation_space) or not env.observation_space.is_np_flattenable:
        return env
    return gym.wrappers.FlattenObservation(env)


def describe(space: Space) -> dict[str, Any]:
    """A space's class and arguments. Saved agents store this, and the slate server sends it."""
    arguments: dict[str, Any]
    match space:
        case spaces.Box():
            arguments = {"low": space.low, "high": space.high, "dtype": space.low.dtype.name}
            arguments["bounded"] = space.bounded_below, space.bounded_above
        case spaces.Discrete():
            arguments = {"n": space.n, "start": space.start}
        case spaces.MultiDiscrete():
            arguments = {"nvec": space.nvec, "start": space.start, "dtype": space.nvec.dtype.name}
        case spaces.MultiBinary():
            arguments = {"n": space.n}
        case spaces.Text():
            arguments = {"max_length": space.max_length, "min_length": space.min_length}
            arguments["charset"] = "".join(sorted(space.character_set))
        case spaces.Dict():
            arguments = {"parts": [[key, describe(part)] for key, part in space.items()]}
        case spaces.Tuple() | spaces.OneOf():
            arguments = {"parts": [describe(part) for part in space.spaces]}
        case _:
            raise CourseError(f"{space} is not one of Gymnasium's fixed-size spaces.")
    kind = next(each for each in type(space).__mro__ if each.__name__ in spaces.__all__)
    return {"kind": kind.__name__, **arguments}


def space_of(description: dict[str, Any]) -> Space:
    arguments = dict(description)
    match kind := arguments.pop("kind"):
        case "Dict":
            return spaces.Dict([(key, space_of(part)) for key, part in arguments["parts"]])
        case "Tuple" | "OneOf":
            return getattr(spaces, kind)([space_of(part) for part in arguments["parts"]])
        case "Box":
            low, high = (np.array(arguments[end], arguments["dtype"]) for end in ("low", "high"))
            box = spaces.Box(low, high, dtype=arguments["dtype"])
            # An integer dtype can't hold an infinite bound, so these are stored separately.
            box.bounded_below, box.bounded_above = np.array(arguments["bounded"])
            return box
    return getattr(spaces, kind)(**arguments)
