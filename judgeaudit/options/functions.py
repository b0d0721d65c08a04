"""Names a Python function that is given as a judge, so that two different functions never share stored scores.

A function at the top of a module is known by its module's source, as when it is named in text. Any other is known by
its compiled code, and by all that it can reach: its defaults, the variables that it captures, the globals that it
reads, and the object that it belongs to. What it reads from files, the environment or a network cannot be seen.
"""

import dis
import functools
import hashlib
import inspect
import os
import re
import sys
import sysconfig
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import suppress
from enum import Enum
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, Self

_Judge = Callable[..., Any]
_State = dict[str, str]
"""A hash of each thing that a function reaches, by the path to it."""

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, type(...), Enum)
_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_PLUMBING = ("_thread", "threading", "asyncio", "_asyncio", "concurrent")
"""The objects of these packages, such as locks, have no bearing on a score."""
_SECRET_NAME = re.compile(r"(api|access|auth|secret|private)_?(key|token)$|secret$|password|credential|headers", re.I)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+", re.I)
_THIS_PROCESS = uuid.uuid4().hex
_DEEPEST = 60


class _Stateful(NamedTuple):
    """A function that changes some of what it reaches, such as a count of its calls, as it was first seen."""

    function: _Judge
    state: _State
    changing: set[str]


_STATEFUL: deque[_Stateful] = deque(maxlen=64)
_UNREADABLE: dict[int, object] = {}
"""The objects that are known only by their address. They are kept, so that no other gets the same one."""


class FunctionName(str):
    """The name of a judge that was given as a function, which it carries with it."""

    function: _Judge
    target: str
    """The function's module and name."""
    source_hash: str
    """This is empty for a function at the top of a module."""
    _state: _State

    def __new__(cls, function: _Judge) -> Self:
        module, name = _place_of(function)
        is_at_the_top = inspect.isfunction(function) and getattr(sys.modules.get(module), name, None) is function
        is_in_a_file = module != "__main__" and getattr(sys.modules.get(module), "__file__", None)
        state = {} if is_at_the_top and is_in_a_file else _as_first_seen(function, _state_of(function))
        source_hash = _hashed(sorted(state.items())) if state else ""
        # Two lambdas have one name, and in a run file the second would pass for a new version of the first.
        own = super().__new__(cls, f"python:{module}:{name}" + ("" if is_at_the_top else f"#{source_hash[:6]}"))
        own.function, own.target, own.source_hash, own._state = function, f"{module}:{name}", source_hash, state
        return own

    def __reduce__(self) -> tuple[Any, ...]:
        return str.__new__, (FunctionName, str(self)), vars(self)

    def state(self) -> _State:
        return _state_of(self.function)

    def note_own_state(self, before: _State) -> None:
        """Note what a call has changed since `before`. Such a change does not make it another judge."""
        after = self.state()
        if changing := {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}:
            earlier = (each.changing for each in _STATEFUL.copy() if _is_same(each.function, self.function))
            _STATEFUL.appendleft(_Stateful(self.function, self._state, changing.union(*earlier)))


def with_functions_named(value: object) -> object:
    """Replace a function that can be a judge, or each one in a list, by its name. Other values stay as they are."""
    if isinstance(value, list | tuple | Set):
        return [with_functions_named(each) if callable(each) else each for each in value]
    if not callable(value):
        return value
    try:
        with suppress(ValueError):  # compiled functions may have no signature
            inspect.signature(value).bind("item", "criterion")
    except TypeError:
        return value
    return FunctionName(value)


def _place_of(function: _Judge) -> tuple[str, str]:
    while isinstance(function, functools.partial):
        function = function.func
    named = function if isinstance(getattr(function, "__name__", None), str) else type(function)
    name = named.__qualname__.rpartition("<locals>.")[2] if isinstance(named, MethodType) else named.__name__
    # A process that `multiprocessing` spawns has the script under another name.
    return str(getattr(named, "__module__", "")).replace("__mp_main__", "__main__"), name.strip("<>")


def _is_same(first: _Judge, second: _Judge) -> bool:
    return first is second or (isinstance(first, MethodType) and first == second)


def _as_first_seen(function: _Judge, state: _State) -> _State:
    for known, first, changing in _STATEFUL.copy():
        paths = (first.keys() | state.keys()) - changing
        if _is_same(known, function) and all(first.get(path) == state.get(path) for path in paths):
            return first
    return state


def _state_of(function: _Judge) -> _State:
    return dict(_Reader().entries("", function, 0))


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


class _Reader:
    """Walks all that a function reaches."""

    def __init__(self) -> None:
        self._within: set[int] = set()
        self._read: dict[int, tuple[object, str]] = {}

    def entries(self, path: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
        """Yield a hash for the value and for each of its named parts."""
        if isinstance(value, _PLAIN):
            yield path, _hashed(value)
        elif id(value) in self._within:
            yield path, "itself"
        elif id(value) in self._read:
            yield path, self._read[id(value)][1]
        elif depth > _DEEPEST:
            yield path, _by_address(value)
        else:
            self._within.add(id(value))
            own, parts = self._opened(value, depth + 1)
            found = [("", _hashed(own))]
            found += [each for name, part in parts.items() for each in self.entries(f".{name}", part, depth + 1)]
            self._within.remove(id(value))
            self._read[id(value)] = value, _hashed(found)
            yield from ((path + within, hashed) for within, hashed in found)

    def _whole(self, value: object, depth: int) -> object:
        return value if isinstance(value, _PLAIN) else _hashed(list(self.entries("", value, depth)))

    def _opened(self, value: Any, depth: int) -> tuple[object, Mapping[str, object]]:
        """Return what a value is in itself, and its parts by name."""
        kind = type(value)
        if isinstance(value, FunctionType):
            if depth > 1 and _is_in_a_library(value.__code__.co_filename) and not value.__closure__:
                return (value.__module__, value.__qualname__), {}
            return _compiled(value.__code__), _reached_by(value)
        if isinstance(value, MethodType):
            return "method", {"function": value.__func__, "self": value.__self__}
        if isinstance(value, functools.partial):
            return "partial", {"function": value.func, "arguments": value.args, "keywords": value.keywords}
        if isinstance(value, property):
            return "property", {"function": value.fget}
        if isinstance(value, functools.cached_property):
            return "property", {"function": value.func}
        if isinstance(value, ModuleType):
            return (value.__name__, _source_of(value)), {}
        if isinstance(value, type):
            return value.__qualname__, _defined_in(value)
        if value is os.environ or kind.__module__.partition(".")[0] in _PLUMBING:
            return kind.__qualname__, {}
        own = _attributes(value) | {"class": kind} if _is_users(kind) else {}
        if isinstance(value, dict):
            # Each key is a part, so that a count of calls may be kept beside a setting.
            parts = {ascii(self._whole(key, depth)): each for key, each in list(value.items())}
            return "dict", own | parts if len(parts) <= _DEEPEST else own | {"items": list(parts.items())}
        if isinstance(value, list | tuple | deque):
            return [self._whole(each, depth) for each in list(value)], own
        if isinstance(value, set | frozenset):
            return sorted(ascii(self._whole(each, depth)) for each in list(value)), own
        return (kind.__qualname__, own) if own else _of_a_library(value)


def _compiled(code: CodeType) -> object:
    """Return all that decides what the code does, and nothing of where it stands in its file."""

    def constant(value: object) -> object:
        if isinstance(value, frozenset):
            return sorted(map(ascii, value))
        return _compiled(value) if isinstance(value, CodeType) else value

    names = code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, code.co_exceptiontable, names, list(map(constant, code.co_consts))


def _reached_by(function: FunctionType) -> dict[str, object]:
    code = function.__code__
    reached: dict[str, object] = {"defaults": (function.__defaults__, function.__kwdefaults__)}
    if not _is_in_a_library(code.co_filename):
        used = {name: function.__globals__[name] for name in _globals_in(code) if name in function.__globals__}
        reached |= {f"global {name}": value for name, value in used.items()}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            reached[f"captured {name}"] = cell.cell_contents
    return _without_secrets(reached | {f"attribute {name}": value for name, value in vars(function).items()})


def _globals_in(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in code.co_consts:
        yield from _globals_in(inner) if isinstance(inner, CodeType) else ()


def _without_secrets(parts: Mapping[str, object]) -> dict[str, object]:
    """Leave keys out, since a new key makes no new judge."""
    return {name: value for name, value in parts.items() if not _SECRET_NAME.search(name)}


def _attributes(value: object) -> dict[str, object]:
    defined = (member for kind in type(value).__mro__ for member in vars(kind).items())
    slots = [name for name, each in defined if inspect.ismemberdescriptor(each)]
    held = {name: getattr(value, name, None) for name in slots if not name.startswith("__")}
    return _without_secrets(held | dict(getattr(value, "__dict__", {})))


def _defined_in(kind: type) -> dict[str, object]:
    """Return the methods and constants of a user's class, without the machinery that libraries add to it."""
    defined = {name: each for own in reversed(kind.__mro__) if _is_users(own) for name, each in vars(own).items()}
    return _without_secrets(
        {
            name: each
            for name, each in sorted(defined.items())
            if name == "__call__" or not (name.startswith(("__", "_abc_")) or inspect.isgetsetdescriptor(each))
            if not inspect.ismemberdescriptor(each)
        }
    )


def _of_a_library(value: Any) -> tuple[object, dict[str, object]]:
    """Read a library's object by what it shows of itself, since its insides change as it is used."""
    kind = type(value)
    name = f"{kind.__module__}.{kind.__qualname__}"
    if hasattr(kind, "tolist"):  # an array
        return name, {"values": value.tolist()}
    if hasattr(kind, "to_dict") and hasattr(kind, "columns"):  # a data frame
        return name, {"values": value.to_dict()}
    if hasattr(kind, "state_dict"):  # a network, of whose weights a few tell it from another
        return name, {key: each.flatten()[:64] for key, each in value.state_dict().items() if hasattr(each, "flatten")}
    if isinstance(value, re.Pattern):  # whose repr is cut short
        return (value.pattern, value.flags), {}
    if inspect.isbuiltin(value):
        return value.__qualname__, {"self": value.__self__}
    if wrapped := inspect.getattr_static(value, "__wrapped__", None):
        return name, {"function": value.__wrapped__ if inspect.ismemberdescriptor(wrapped) else wrapped}
    parts = {key: each for key, each in _attributes(value).items() if key[:1] != "_" and _is_data(each)}
    parts |= {key: each for key, each in _settings_of(value).items() if not _is_a_client(each)}
    shown = repr(value)
    if _ADDRESS.search(shown):
        return name if parts else _by_address(value), parts
    return (name, shown), parts


def _settings_of(value: object) -> dict[str, object]:
    """Return the attributes that are named as the arguments of its class are, such as a client's `base_url`."""
    settings = {}
    with suppress(ValueError, TypeError):  # compiled classes may have no signature
        for name in _without_secrets(inspect.signature(type(value)).parameters):
            with suppress(Exception):
                settings[name] = getattr(value, name)
    return settings


def _is_a_client(value: object) -> bool:
    return any(hasattr(type(value), name) for name in ("close", "aclose"))


def _is_data(value: object) -> bool:
    return isinstance(value, (*_PLAIN, list, tuple, deque, dict, set, FunctionType)) or hasattr(type(value), "tolist")


def _by_address(value: object) -> str:
    """Know an object that cannot be read only in this process, so that it never passes for another."""
    _UNREADABLE[id(value)] = value
    return f"{_THIS_PROCESS} {id(value)}"


def _is_in_a_library(file: str) -> bool:
    return file.startswith((*_LIBRARY_FOLDERS, "<frozen ")) or f"{os.sep}site-packages{os.sep}" in file


def _is_users(kind: type) -> bool:
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return kind.__module__ == "__main__" or not _is_in_a_library(file or "")


def _source_of(module: ModuleType) -> str:
    if module.__name__ != "__main__" and not _is_in_a_library(getattr(module, "__file__", None) or ""):
        with suppress(OSError, TypeError):
            return inspect.getsource(module)
    return ""
