"""Action masks: a 1 for each legal choice and a 0 for each other, in one flat array."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from course.errors import CourseError

KEY = "action_mask"  # in `info`, or in an observation that is a dict


def sizes(actions: Space) -> list[int]:
    """How many choices each part of an action has. Nothing for actions that can't be masked."""
    match actions:
        case spaces.Discrete():
            return [int(actions.n)]
        case spaces.MultiDiscrete():
            return actions.nvec.ravel().tolist()
        case spaces.MultiBinary():
            return [2] * spaces.flatdim(actions)
    return []


def parts(actions: Space, mask: np.ndarray) -> list[np.ndarray]:
    counts = sizes(actions)
    return np.split(mask, np.cumsum(counts)[:-1]) if len(counts) > 1 else [mask]


def checked(actions: Space, mask: Any, name: str, has_ended: bool = False) -> np.ndarray:
    """A new int8 array, from an array or from one for each part. Messages begin with `name`."""
    if not (count := sum(sizes(actions))):
        raise CourseError(f"{name} can't apply to the actions {actions}, which are not discrete.")
    is_nested = isinstance(mask, tuple | list) and len(mask)
    flat = np.concatenate([np.ravel(part) for part in mask]) if is_nested else np.ravel(mask)
    if flat.size != count or not ((flat == 0) | (flat == 1)).all():
        raise CourseError(
            f"{name} is {mask!r:.80}. It must hold {count} values, one for each choice: 1 or True "
            "if that is legal, and otherwise 0 or False."
        )
    flat = flat.astype(np.int8)
    if all(part.any() for part in parts(actions, flat)):
        return flat
    if has_ended:  # no action follows, but the observation still gets a value
        return np.ones_like(flat)
    raise CourseError(f"{name} allows no action. End the episode there, or add a way to pass.")


def allows(actions: Space, mask: np.ndarray, action: Any) -> bool:
    choices = np.ravel(np.subtract(action, getattr(actions, "start", 0))).astype(int)
    return all(part[choice] for part, choice in zip(parts(actions, mask), choices, strict=True))


def sample(actions: Space, mask: np.ndarray) -> np.ndarray:
    """A legal choice, counting from 0, drawn from the space's own generator."""
    choices = [actions.np_random.choice(np.flatnonzero(part)) for part in parts(actions, mask)]
    return np.reshape(choices, actions.shape or ())
