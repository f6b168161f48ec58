"""The cores and memory at hand, and a quiet, seeded TensorFlow that is sized to them."""

import logging
import math
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil

from course.errors import CourseError

__all__ = ["cpu_limit", "free_memory", "memory_limit", "seed_everything", "start", "use_xla"]

TF_AGENTS = "tf-agents==0.19.0"
TRAINING_SEEDS = 2**30  # training draws its environments' seeds from below this
VALIDATION_SEED = TRAINING_SEEDS + 10**5
HELD_OUT = TRAINING_SEEDS + 10**6
# In a container (Binder, Docker) the usual calls report the host's limits, so read these too.
CGROUP = Path("/sys/fs/cgroup")
# TF-Agents calls these deprecated functions itself, so a student can do nothing about them.
_DEPRECATED_INSIDE = ("ReplayBuffer.get_next", "foldr_v2", "scan_v2", "while_loop_v2")
_SAVING_NOTICES = ("is not a valid tf.function parameter name", "Assets written to")
_NATIVE_NOTICES = (
    b"absl::InitializeLog()",
    b"oneDNN custom operations are on",
    b"Compiled cluster using XLA",
)


def _cgroup_numbers(name: str) -> list[int]:
    """The numbers in a cgroup file; none if it is absent or says "max" or -1 (no limit)."""
    try:
        numbers = [int(word) for word in (CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []
    return numbers if all(number > 0 for number in numbers) else []


def cpu_limit() -> int:
    """The number of cores that this process may keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    share = _cgroup_numbers("cpu.max") or (
        _cgroup_numbers("cpu/cpu.cfs_quota_us") + _cgroup_numbers("cpu/cpu.cfs_period_us")
    )
    allowed = math.ceil(share[0] / share[1]) if len(share) == 2 else math.inf
    return int(min(cores or 1, allowed))


def memory_limit() -> int:
    """The bytes of memory that this machine or container has."""
    limits = _cgroup_numbers("memory.max") + _cgroup_numbers("memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *limits])


def free_memory() -> int:
    """The bytes of memory that new processes could still take."""
    try:
        lines = (CGROUP / "memory.stat").read_text().splitlines()
    except OSError:
        lines = []
    # File cache is given back on demand, so only anonymous memory counts as taken.
    taken = sum(int(line.split()[1]) for line in lines if line.startswith("anon "))
    return max(0, min(psutil.virtual_memory().available, memory_limit() - taken))


def use_xla() -> bool:
    """The value for `jit_compile`: true unless the environment variable COURSE_XLA is 0."""
    return os.environ.get("COURSE_XLA") != "0"


def use_gpu() -> bool:
    """Only if COURSE_GPU is 1: the lessons' networks are small, and act on a few rows at a time."""
    return os.environ.get("COURSE_GPU") == "1"


def choose_keras() -> None:
    """`tf.keras` must be Keras 2. TensorFlow 2.15 has that itself, and fails with this variable."""
    if find_spec("tf_keras"):
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
    else:
        os.environ.pop("TF_USE_LEGACY_KERAS", None)


def require_tf_agents() -> None:
    """Its pins keep pip from bringing it along with the course on Python 3.12 or later."""
    if not find_spec("tf_agents"):
        raise CourseError(
            f"TF-Agents is not installed. Run `python -m pip install --no-deps {TF_AGENTS}` in "
            "this environment."
        )
    with warnings.catch_warnings():  # Colab's old Gym turns on every library's deprecation warnings
        import_module("gym")


def print_plain_numbers() -> None:
    """NumPy 2 would print 0.5 in a list as np.float64(0.5)."""
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        options: dict = {"legacy": "1.25"}  # which NumPy 1 does not know
        np.set_printoptions(**options)


def quiet_pygame() -> None:
    """Gymnasium draws with it. It must open no window, and print nothing on import."""
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    warnings.filterwarnings("ignore", "pkg_resources is deprecated")


def start(threads: int | None = None) -> None:
    """Import TensorFlow with `threads` threads (default: one a core). Call it first.

    Only the known, harmless import messages are silenced; other warnings still show.
    """
    choose_keras()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on many AMD processors
    # Beside typing-extensions 4.6 or later, as on Binder, wrapt's C classes break PolicySaver.
    os.environ.setdefault("WRAPT_DISABLE_EXTENSIONS", "1")
    quiet_pygame()
    warnings.filterwarnings("ignore", '"is( not)?" with .* literal', SyntaxWarning)
    warnings.filterwarnings("ignore", "Deprecated call to `pkg_resources", DeprecationWarning)
    warnings.filterwarnings("ignore", "distutils Version classes", DeprecationWarning)
    warnings.filterwarnings("ignore", "Encoding a StructuredValue with type tfp")  # PolicySaver

    from gym_notices import notices

    notices.notices.clear()  # TF-Agents imports old Gym, which prints that it is old

    first_start = "tensorflow" not in sys.modules
    with _without_native_notices():
        import tensorflow as tf

    tf.get_logger().addFilter(_is_worth_showing)
    logging.getLogger("absl").addFilter(_is_worth_showing)
    if first_start:  # the thread pools can't be resized once they exist
        tf.config.threading.set_intra_op_parallelism_threads(threads or cpu_limit())
        tf.config.threading.set_inter_op_parallelism_threads(threads or cpu_limit())
        if not use_gpu():
            tf.config.set_visible_devices([], "GPU")
        for gpu in tf.config.get_visible_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)  # leave room for workers
        if use_xla():
            _try_xla()


def seed_everything(seed: int) -> None:
    """Seed Python, NumPy's global generator, TensorFlow and Keras's initialisers."""
    import tensorflow as tf

    tf.keras.utils.set_random_seed(int(seed))


def _is_worth_showing(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    if "tf.function retracing" in message:
        # Workers on threads each trace their own copy once, and TensorFlow counts them together.
        # So does each of Keras's normalisation layers.
        return not ((record.threadName or "").startswith("worker-") or "adapt_step" in message)
    if "deprecated" in message:
        return not any(name in message for name in _DEPRECATED_INSIDE)
    return not any(notice in message for notice in _SAVING_NOTICES)


def _try_xla() -> None:
    """Turn XLA off if this build lacks it."""
    import tensorflow as tf

    try:
        with _without_native_notices():
            tf.function(lambda x: x + 1, jit_compile=True, autograph=False)(tf.zeros([]))
    except tf.errors.OpError:
        os.environ["COURSE_XLA"] = "0"  # worker processes inherit it


@contextmanager
def _without_native_notices() -> Iterator[None]:
    """TensorFlow's C++ writes these to standard error, whatever its log level."""
    stderr = os.dup(2)
    with tempfile.TemporaryFile() as caught:
        os.dup2(caught.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            caught.seek(0)
            for line in caught:
                if not any(notice in line for notice in _NATIVE_NOTICES):
                    os.write(2, line)
