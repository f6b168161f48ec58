"""The pictures in an observation, and the convolutions that go in front of a lesson's network."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gymnasium import Space, spaces

LEAST_SIDE = 32  # a dense network does well enough on a smaller picture


class Picture(NamedTuple):
    place: slice  # in the flattened observation
    shape: tuple[int, int, int, int]  # channels or frames that come first, height, width, channels

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def find(space: Space, start: int = 0) -> list[Picture]:
    """Each Box with a height, a width and a pixel's bounds, in the order of `spaces.flatten`."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        found = []
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            found += find(part, start)
            start += spaces.flatdim(part)
        return found
    if isinstance(space, spaces.Box) and (space.low >= -1).all() and (space.high <= 255).all():
        shape, place = space.shape, slice(start, start + space.low.size)
        for axis in range(len(shape) - 1):
            if min(height := shape[axis], width := shape[axis + 1]) >= LEAST_SIDE:
                before, after = math.prod(shape[:axis]), math.prod(shape[axis + 2 :])
                return [Picture(place, (before, height, width, after))]
    return []


def with_convolutions(pictures: list[Picture], inputs: int, make: Callable[[int], Any]) -> Any:
    """The Keras model `make(size)`, with each picture in its input replaced by learned features."""
    import tensorflow as tf

    if not pictures:
        return make(inputs)
    flat, parts, start = tf.keras.Input([inputs]), [], 0
    for picture in pictures:
        parts += [flat[:, start : picture.place.start], _features(flat[:, picture.place], picture)]
        start = picture.place.stop
    joined = tf.concat([*parts, flat[:, start:]], axis=1)
    return tf.keras.Model(flat, make(joined.shape[1])(joined))


def _features(pixels: Any, picture: Picture) -> Any:
    """The layers of lesson 03, with a first stride that leaves about 20 rows of any picture."""
    import tensorflow as tf

    def relu() -> dict[str, Any]:
        initial = tf.keras.initializers.Orthogonal(2**0.5)
        return {"activation": "relu", "kernel_initializer": initial}

    layers, (before, height, width, after) = tf.keras.layers, picture.shape
    x = layers.Permute((2, 3, 1, 4))(layers.Reshape(picture.shape)(pixels))
    x = layers.Reshape((height, width, before * after))(x)
    strides = [max(2, side // 20) for side in (height, width)]
    x = layers.Conv2D(16, [2 * each for each in strides], strides, "same", **relu())(x)
    x = layers.Conv2D(32, 4, 2, "same", **relu())(x)
    return layers.Dense(128, **relu())(layers.Flatten()(x))
