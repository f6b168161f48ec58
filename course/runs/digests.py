"""A digest of any value: data by its content, and the student's functions by their source."""

import hashlib
import io
import os
import uuid
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from types import CodeType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

import numpy as np

from course.runs import code

Settle = Callable[[Hashable, str], str]  # may replace the digest of one object or name
UNDEFINED = "undefined"
_CYCLE = "a cycle"  # the digest of a value while its own parts are being followed

# The objects of these modules hold no data that a training learns from.
_WITHOUT_DATA = (
    *("_thread", "threading", "_queue", "queue", "concurrent", "subprocess", "socket", "urllib3"),
    *("logging", "weakref", "typing", "matplotlib", "IPython", "ipykernel", "tqdm"),
    *("pygame", "Box2D", "ale_py._ale_py", "builtins.SwigPyObject", "mujoco._structs.MjData"),
    "tensorflow.python.framework.func_graph",
    "tensorflow.python.framework.ops",
    "tensorflow.python.framework._pywrap",
    "tensorflow.python.eager.polymorphic_function.concrete_function",
)
# In Gymnasium: generators, which `reset` has yet to seed, and the clock of episode statistics.
_ARBITRARY = ("_np_random", "episode_start_time", "time_queue")
_OF_NAMED_TUPLES = {"__new__", "__repr__", "__getnewargs__", "_asdict", "_make", "_replace"}
_TENSORFLOW = ("tensorflow", "keras", "tf_keras", "tf_agents")
# Keras's other private attributes are caches, or names that depend on what was made before.
_KERAS_PRIVATE = {
    "_self_tracked_trackables",
    "_inbound_nodes_value",
    "_keras_history",
    "_learning_rate",
}


class Walk:
    """Follows values and the names that their code uses. `named` has the digests for each name."""

    def __init__(self, stand_ins: Mapping[int, str], settle: Settle) -> None:
        self.named: dict[str, set[str]] = {}
        self.files: set[str] = set()  # that any text along the way names
        self._digests, self._settle = dict(stand_ins), settle
        self._held: list[Any] = []  # so that no id is used twice
        self._attributes: set[str] = set()  # that any code along the way uses
        self._drawing: list[tuple[str, str, Any]] = []  # owner, name and member, until one is used

    def follow(self, piece: code.Piece, *namespaces: Mapping[str, Any]) -> None:
        """Record each name that this code reads, from the first namespace that has it."""
        self._attributes.update(piece.attributes, piece.texts)  # a text may go to `getattr`
        for text in piece.texts:
            self._note_file(text)
        for name in sorted(piece.names):
            namespace = next((each for each in namespaces if name in each), namespaces[-1])
            value = namespace.get(name, UNDEFINED)
            if isinstance(value, ModuleType) and (used := piece.attributes & vars(value).keys()):
                self._record(name, value.__name__)
                if code.is_own_module(value):  # its other functions may only plot
                    others = piece.attributes - {name}
                    self.follow(piece._replace(names=used, attributes=others), vars(value))
            else:
                found = self.digest(value) if name in namespace else UNDEFINED
                if found != _CYCLE:  # or the name would seem to change within one walk
                    found = self._settle((id(namespace), name), found)
                self._record(name, found)

    def follow_used_drawing(self) -> None:
        """Call this last. A member such as `render` counts if any of the code uses its name."""
        while used := [each for each in self._drawing if each[1] in self._attributes]:
            self._drawing = [each for each in self._drawing if each[1] not in self._attributes]
            for owner, name, member in used:
                self._record(f"{owner}.{name}", self.digest(member))

    def digest(self, value: Any) -> str:
        if isinstance(value, str | os.PathLike):
            self._note_file(os.fsdecode(value))
        if type(value) in (type(None), bool, int, float, complex, str, range):
            return repr(value)
        if id(value) not in self._digests:
            self._held.append(value)
            self._digests[id(value)] = _CYCLE
            try:
                found = code.digest_of(self._content(value))
            except Exception:  # what can't be compared counts as changed
                found = uuid.uuid4().hex
            self._digests[id(value)] = self._settle(id(value), found)
        return self._digests[id(value)]

    def _record(self, name: str, digest: str) -> None:
        if digest != UNDEFINED:
            self.named.setdefault(name, set()).add(digest)

    def _note_file(self, text: str) -> None:
        if "." in text and os.path.isfile(text):
            self.files.add(os.path.abspath(text))

    def _each(self, *values: Any) -> list[str]:
        return [self.digest(value) for value in values]

    def _content(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, np.ndarray | np.generic):
            is_objects = value.dtype.hasobject
            return self._each(*value.ravel()) if is_objects else of_array(np.asarray(value))
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        if kind in (set, frozenset):
            return sorted(self._each(*value))
        if isinstance(value, type):
            return self._of_class(value)
        if isinstance(value, ModuleType):
            members = vars(value) if code.is_own_module(value) else {}
            return value.__name__, self._of_members(value.__name__, members)
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, MethodType):
            return self._each(value.__func__, value.__self__)
        if isinstance(value, GeneratorType):
            if not (frame := value.gi_frame):
                return "a finished generator"
            source = self._of_code(value.gi_code, value.__qualname__, frame.f_globals)
            return source, frame.f_lasti > 0, self._each(*frame.f_locals.values())
        return self.digest(kind), self._each(*_parts_of(value))

    def _of_function(self, function: FunctionType) -> Any:
        enclosed = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it has no value yet
                enclosed.append(cell.cell_contents)
        if not code.is_own_function(function):
            self._attributes.update(function.__code__.co_names)  # as in AddRenderObservation
            return function.__module__, function.__qualname__, self._each(*enclosed)
        defaults = self._each(function.__defaults__, function.__kwdefaults__)
        source = self._of_code(function.__code__, function.__qualname__, function.__globals__)
        return source, defaults, self._each(*enclosed)

    def _of_code(self, compiled: CodeType, name: str, namespace: Mapping[str, Any]) -> str:
        """A function with a name gets its own record, so that a change is reported by that name."""
        piece = code.of_function(compiled)
        self.follow(piece._replace(names=piece.names - set(compiled.co_freevars)), namespace)
        if name.endswith(">"):
            return piece.digest
        self._record(name.rpartition("<locals>.")[2], piece.digest)
        return name

    def _of_class(self, kind: type) -> Any:
        members: Mapping[str, Any] = vars(kind) if code.is_own_class(kind) else {}
        if issubclass(kind, tuple):
            members = {name: members[name] for name in members.keys() - _OF_NAMED_TUPLES}
        bases = self._each(*kind.__bases__)
        return kind.__qualname__, bases, self._of_members(kind.__name__, members)

    def _of_members(self, owner: str, members: Mapping[str, Any]) -> list[str]:
        names = []
        for name, member in sorted(members.items()):
            if isinstance(member, property):
                member = member.fget, member.fset
            member = getattr(member, "__func__", member)  # a static method or a class method
            is_written = isinstance(member, FunctionType) and code.is_own_function(member)
            if name in code.DRAWING:
                self._drawing.append((owner, name, member))
            elif is_written or not name.startswith(("__", "_abc")):
                self._record(f"{owner}.{name}", self.digest(member))
                names.append(name)
        return names


def of_array(array: np.ndarray) -> str:
    content = hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return code.digest_of(str(array.dtype), array.shape, content.hexdigest())


def _parts_of(value: Any) -> list[Any]:
    """What an object is made of. That is what pickle would store, unless it says otherwise."""
    kind = type(value)
    if hasattr(kind, "__fingerprint__"):
        return [value.__fingerprint__()]
    if kind in (list, tuple):
        return list(value)
    if kind is dict:
        return [part for item in list(value.items()) for part in item]
    libraries = [
        f"{base.__module__}.{base.__name__}" for base in kind.__mro__ if not code.is_own_class(base)
    ]
    is_tensorflow = any(name.startswith(_TENSORFLOW) for name in libraries)
    if is_tensorflow and hasattr(value, "numpy"):
        return [value.numpy(), getattr(value, "trainable", None)]
    if libraries[0].startswith(_WITHOUT_DATA):
        return []
    if isinstance(value, io.IOBase) and hasattr(value, "name"):  # an open file
        return [value.name] if not value.closed and value.readable() else []
    if is_tensorflow:
        return _parts_of_tensorflow(value, is_keras=any("keras" in name for name in libraries))
    if any(name.startswith("gymnasium.") for name in libraries) and hasattr(value, "__dict__"):
        return [item for item in vars(value).items() if not item[0].startswith(_ARBITRARY)]
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):  # the name of a global, such as a built-in or a cached function
        return [reduced, getattr(value, "__wrapped__", None)]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _parts_of_tensorflow(value: Any, is_keras: bool) -> list[Any]:
    if isinstance(value, Mapping):  # a layer wraps the lists and dicts that it is given
        return list(value.items())
    if isinstance(value, Sequence | tuple):
        return list(value)
    if hasattr(value, "python_function"):
        return [value.python_function]
    if not hasattr(value, "__dict__"):  # a shape, a dtype or a spec
        return [repr(value)]
    if hasattr(value, "call_args"):  # one call of a layer: these say how a model is connected
        return [value.call_args, value.call_kwargs]
    own = [base for base in type(value).__mro__ if code.is_own_class(base)]
    methods = [each for base in own for each in vars(base).values() if hasattr(each, "__code__")]
    wanted = {name for method in methods for name in method.__code__.co_names} | _KERAS_PRIVATE

    def counts(name: str) -> bool:
        is_label = name.endswith(("name", "names", "_ids", "_id", "scope", "_uid"))
        return name in wanted or not (is_label or name.startswith("_" if is_keras else "_self_"))

    return [item for item in sorted(vars(value).items()) if counts(item[0])]
