"""Checks a value from Python against an option's declared type, and puts it in the form that the rest expects.

Any number that is whole will do for an int, and any collection for a list.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Set
from datetime import date
from numbers import Real
from types import NoneType, UnionType
from typing import Any, ForwardRef, Literal, Union, get_args, get_origin


class WrongType(Exception):
    """The value, or the part of it that this holds, is of no type that the option takes."""

    def __init__(self, value: object, is_inside: bool = False) -> None:
        self.value, self.is_inside = value, is_inside


def _is_collection(value: object) -> bool:
    is_scalar = getattr(value, "ndim", None) == 0  # such an array claims to be iterable
    return isinstance(value, Iterable) and not (isinstance(value, str | bytes | bytearray | Mapping) or is_scalar)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and isinstance(path := os.fspath(value), str) and "\0" not in path


def _is_a(name: str) -> Callable[[object], bool]:
    return lambda value: any(each.__name__ == name for each in type(value).__mro__)


_A_TABLE = "a path, a list of dicts or a data frame", lambda value: _is_path(value) or _is_collection(value)
_NAMED: dict[str, tuple[str, Callable[[object], bool]]] = {
    "None": ("", lambda value: value is None),
    "FilePath": ("a path", _is_path),
    "TableSource": _A_TABLE,
    "LabelSources": _A_TABLE,
    "PerFile": (_A_TABLE[0], lambda value: value is None or _A_TABLE[1](value)),
    "RubricSource": (
        "a path, a name, a dict or a `Rubric`",
        lambda value: _is_path(value) or isinstance(value, Mapping) or _is_a("Rubric")(value),
    ),
    "ReadOptions": ("a `ReadOptions`", _is_a("ReadOptions")),
    "Recipe": ("a `Recipe`", _is_a("Recipe")),
    "AuditResult": ("an `AuditResult`", _is_a("Audit")),
}
"""The types of higher layers, which an option can only name: how each is described, and a test of a value."""

_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    date: "a date",
    os.PathLike: "a path",
    Mapping: "a dict",
    Callable: "a function",
    NoneType: "",
}


def _members(annotation: Any) -> tuple[Any, ...]:
    if isinstance(annotation, ForwardRef):
        return tuple(annotation.__forward_arg__.split(" | "))
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def described(annotation: Any) -> str:
    """Say what a type takes, as in "text or a list"."""
    members = _members(annotation)
    if any(get_origin(each) is os.PathLike for each in members):
        members = tuple(each for each in members if each is not str)
    words = (_NAMED[each][0] if each in _NAMED else _WORDS.get(get_origin(each) or each, "a list") for each in members)
    return " or ".join(dict.fromkeys(filter(None, words)))


def accepted(annotation: Any, value: Any, is_inside: bool = False) -> Any:
    """Return the value as the first of the type's members that takes it, or raise WrongType."""
    fault = WrongType(value, is_inside)
    for member in _members(annotation):
        try:
            return _as(member, value)
        except WrongType as error:
            fault = error if error.is_inside else fault
    if is_inside and str in _members(annotation) and isinstance(_plain(value), int | float):
        return str(_plain(value)).removesuffix(".0")  # as the markers and labels of a table may be numbers
    raise fault


def _plain(value: Any) -> Any:
    """Return a NumPy scalar, or another kind of number, as Python's own."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return value.item()
    return float(value) if isinstance(value, Real) and not isinstance(value, int | float) else value


def _as(member: Any, value: Any) -> Any:
    origin, inner, plain = get_origin(member), get_args(member), _plain(value)
    is_number = isinstance(plain, int | float) and not isinstance(plain, bool)
    if isinstance(member, str):
        fits = member not in _NAMED or _NAMED[member][1](value)
    elif origin is Literal:
        fits = isinstance(plain, str) and plain in inner
    elif origin is Callable:
        fits = False  # a function that can be a judge has been given a name by now
    elif origin is os.PathLike:
        fits = _is_path(value)
    elif origin is Mapping and isinstance(value, Mapping):
        return {accepted(inner[0], key, True): accepted(inner[1], own, True) for key, own in value.items()}
    elif origin is tuple and _is_collection(value):
        return tuple(map(_plain, value))
    elif origin and origin is not Mapping and _is_collection(value):
        return [
            accepted(inner[0], each, True) for each in (sorted(value, key=str) if isinstance(value, Set) else value)
        ]
    elif origin:
        fits = origin is not Mapping and inner == (str,) and isinstance(value, str)  # one name for a list of them
    elif member is bool and isinstance(plain, int) and plain in (0, 1):
        return bool(plain)
    elif member is int and is_number and plain % 1 == 0:
        return int(plain)
    elif member in (int, float):
        fits = member is float and is_number
    else:
        fits = member is Any or isinstance(plain, member)
    if not fits:
        raise WrongType(value)
    return plain
