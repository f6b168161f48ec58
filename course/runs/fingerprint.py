"""What a training starts from: its `with` block, all that the block refers to, and `course`.

A training changes some of what it refers to, such as its environments. A resumed run skips the
finished trainings, and so finds those things unchanged. To make the two runs agree, a value that is
as a training left it counts as it was before, and the later training records that it follows that
one.
"""

import inspect
import os
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from course import paths
from course.runs import checkpoints, code, reads
from course.runs.digests import Settle, Walk, of_array

# For each object or name, and the digest that a training left it with: its digest before, and
# the folder of that training.
Leftovers = dict[tuple[Hashable, str], tuple[str, str]]
_COURSE = "the course's version"
_BLOCK = "the `with` block"


class Fingerprint:
    """Of the training whose `with` statement is running. `name` tells it from the run's others.

    `earlier` has the step that each of the run's trainings so far has reached.
    """

    def __init__(
        self,
        name: str,
        state: Mapping[str, Any],
        leftovers: Leftovers,
        run_folder: Path,
        earlier: Mapping[str, int],
    ) -> None:
        self._name, self._state, self._earlier = name, state, earlier
        self._leftovers, self._run_folder = leftovers, run_folder
        self._blocks = list(_calling_code())
        self._before: dict[Hashable, str] = {}
        self.follows: set[str] = set()  # the trainings whose changes it starts from
        self._walk = self._take(self._as_before_earlier_trainings)
        named = self._walk.named.items()
        self.inputs = {name: code.digest_of(sorted(digests)) for name, digests in named}
        self._files: dict[str, str | None] = {}

    def _take(self, settle: Settle) -> Walk:
        leaves = dict(checkpoints.leaves(self._state))
        walk = Walk({id(leaf): name for name, leaf in leaves.items()}, settle)
        for block, namespaces in self._blocks:
            walk.follow(block, *namespaces)
        walk.follow_used_drawing()
        values = code.digest_of(*(of_array(checkpoints.as_array(each)) for each in leaves.values()))
        walk.named["the first values of `state`"] = {settle(self._name, values)}
        walk.named[_BLOCK] = {block.digest for block, _ in self._blocks}
        walk.named[_COURSE] = {code.COURSE}
        return walk

    def _as_before_earlier_trainings(self, key: Hashable, digest: str) -> str:
        if (key, digest) in self._leftovers:
            digest, training = self._leftovers[key, digest]
            self.follows.add(training)
        self._before[key] = digest
        return digest

    @contextmanager
    def training(self, folder: str, stored: Mapping[str, Any]) -> Iterator[None]:
        """Around the training in `folder`, which resumes the attempt with the `stored` record."""

        def note_change(key: Hashable, digest: str) -> str:
            before = self._before.get(key, digest)
            if before != digest:
                self._leftovers[key, digest] = before, folder
            return before

        self.follows = set(stored.get("follows", self.follows))
        with reads.watching([*self._walk.files, *stored.get("files", ())]) as self._files:
            try:
                yield
            finally:
                self._take(note_change)
                del self._walk, self._blocks, self._before  # they hold on to the training's data

    def record(self) -> dict[str, Any]:
        """What a checkpoint stores."""
        files = {
            _as_stored(path): digest
            for path, digest in list(self._files.items())
            if not Path(path).is_relative_to(self._run_folder)
        }
        follows = {name: self._earlier.get(name) for name in sorted(self.follows)}
        return {"inputs": self.inputs, "files": files, "follows": follows}

    def changes_since(self, stored: Mapping[str, Any], later: Collection[str] = ()) -> list[str]:
        """What differs from an attempt's record. It may be resumed only if nothing does.

        `later` are those of the run's trainings so far that don't precede that attempt.
        """
        before = stored.get("inputs", {})
        if before.get(_COURSE) != self.inputs[_COURSE]:
            return [_COURSE]
        shared = before.keys() & self.inputs.keys()
        # A name that only one side has was reached through another, which has then changed too.
        names = [name for name in shared if before[name] != self.inputs[name]]
        names = names or list(before.keys() ^ self.inputs.keys())
        files = [path for path, digest in stored["files"].items() if reads.digest(path) != digest]
        followed = stored["follows"]
        moved = {name for name, step in followed.items() if self._earlier.get(name) != step}
        earlier = ((self.follows - followed.keys()) | moved) - set(later)
        return sorted(names) + files or [f"what {each} left behind" for each in sorted(earlier)]


def _as_stored(path: str) -> str:
    """Relative where it can be, so that a project that has moved is compared with its own files."""
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else path


def _calling_code() -> Iterator[tuple[code.Piece, tuple[Mapping[str, Any], ...]]]:
    """The `with` block that trains, with its namespaces. Until there is one, each whole caller."""
    frame: FrameType | None = inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(str(paths.PACKAGE)) or not code.is_library(file):
            block = code.of_with_block(frame.f_code, frame.f_lineno)
            yield block or code.of_function(frame.f_code), (frame.f_locals, frame.f_globals)
            if (block and not block.yields) or frame.f_code.co_name == "<module>":
                return
        frame = frame.f_back
