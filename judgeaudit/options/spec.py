"""How options are declared and checked, and how a function takes them."""

import functools
import inspect
import json
import math
import textwrap
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import MISSING, dataclass, fields, replace
from numbers import Real
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    ForwardRef,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeVar,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
)

from judgeaudit.advice import Option
from judgeaudit.errors import InputError
from judgeaudit.options.functions import with_functions_named
from judgeaudit.options.process_state import leaving_the_process_as_it_was
from judgeaudit.options.values import WrongType, accepted, described

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

REQUIRED = inspect.Parameter.empty
"""The default of an option that has none."""


class Range(NamedTuple):
    """The finite numbers that an option takes."""

    low: float
    high: float = math.inf
    hint: str = ""
    """A sentence that ends the error, such as "For 95%, give 0.95."."""
    includes_low: bool = True
    includes_high: bool = True

    def includes(self, value: Any) -> bool:
        try:
            above = self.low <= value if self.includes_low else self.low < value
            below = value <= self.high if self.includes_high else value < self.high
            return bool(above and below and value != math.inf)
        except TypeError:
            return False

    def __str__(self) -> str:
        low, high = f"{self.low:.10g}", f"{self.high:.10g}"
        if self.high == math.inf:
            return f"from {low} up" if self.includes_low else f"above {low}"
        if self.includes_low and self.includes_high:
            return f"from {low} to {high}"
        start = f"at least {low}" if self.includes_low else f"above {low}"
        return f"{start} and {'at most' if self.includes_high else 'below'} {high}"


@dataclass(frozen=True, eq=False)
class Spec:
    """What an option's type and default do not say of it."""

    help: str
    """What both interfaces show. Another option's name goes between backticks, and the command line shows its flag."""
    more: str = ""
    """What Python's `help()` adds, where there is room for detail."""
    limits: Range | None = None
    cli: Any = None
    """The type on the command line, such as `Path`, where Python takes more kinds of value. A list may be repeated."""
    metavar: str | None = None
    argument: bool = False
    """The command line takes it by position, and not by a flag."""
    required_flag: bool = False
    """The command line requires it, although Python has a default."""
    unset_flag: bool = False
    """The flag's default is None, so that the command can tell whether it was given."""
    python_only: bool = False
    variadic: bool = False
    """Python takes it as `*name`."""
    secret: bool = False
    """The value may hold a key, so no report repeats it."""


class Declaration(NamedTuple):
    """One option, as one command takes it."""

    name: str
    annotation: Any
    """It is a `ForwardRef` if it names a type of a higher layer."""
    default: Any
    keyword_only: bool
    spec: Spec

    @property
    def type(self) -> Any:
        """The annotation, or X if that is `X | None`."""
        others = [each for each in self._members if each is not NoneType]
        return others[0] if len(others) == 1 else self.annotation

    @property
    def _members(self) -> tuple[Any, ...]:
        return get_args(self.annotation) if get_origin(self.annotation) in (Union, UnionType) else (self.annotation,)

    def checked(self, value: Any) -> Any:
        """Return the value in the option's own type. Raise InputError if it has none, or is outside the limits."""
        is_a_judge = self.name in ("judge", "writer")
        try:
            value = accepted(self.annotation, with_functions_named(value) if is_a_judge else value)
        except WrongType as error:
            raise self._refusal(error.value, error.is_inside) from None
        if value is not None and self.spec.limits and not self.spec.limits.includes(value):
            raise self._refusal(value)
        return value

    def _refusal(self, value: object, is_inside: bool = False) -> InputError:
        if get_origin(self.type) is Literal:
            *others, last = get_args(self.type)
            remedy = f"Give {', '.join(others)} or {last}."
        elif limits := self.spec.limits:
            remedy = f"Give a {'whole ' if self.type is int else ''}number {limits}. {limits.hint}".strip()
        elif callable(value) and self.name in ("judge", "writer"):
            remedy = "Give a name, or a function that takes (item, criterion)."
        elif is_inside:
            remedy = f"{self.spec.help} {self.spec.more}".strip()
        else:
            example = self.spec.help if "such as" in self.spec.help else ""
            remedy = f"Give {described(self.annotation)}. {example}".strip()
        verb = "hold" if is_inside else "be"
        return InputError(f"{Option(self.name)} cannot {verb} {self._shown(value)}. {remedy}")

    def _shown(self, value: object) -> str:
        if value is None or (isinstance(value, Real) and not self.spec.secret):
            return str(value).removesuffix(".0")
        if isinstance(value, str) and not self.spec.secret:
            return f'"{value[:40]}"'
        return f"a value of type {type(value).__name__}"


@dataclass_transform(frozen_default=True, kw_only_default=True)
def group(cls: type[T]) -> type[T]:
    """Make a frozen dataclass whose fields are given by keyword."""
    return _dataclass(cls, kw_only=True)


@dataclass_transform(frozen_default=True)
def arguments(cls: type[T]) -> type[T]:
    """Make a frozen dataclass whose own fields may be given by position, up to `_: KW_ONLY`."""
    return _dataclass(cls, kw_only=False)


def _dataclass(cls: type[T], kw_only: bool) -> type[T]:
    # Generating a docstring and methods for each of some sixty classes would slow every command's start. They share
    # `Options.__init__`, and have no repr, since an option may hold a key.
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(frozen=True, kw_only=kw_only, init=False, eq=False, repr=False)(cls)


@group
class Options:
    """The base of every group of options. Making one checks its values."""

    REWORDED: ClassVar[Mapping[str, Spec]] = {}
    """Other help for inherited options that mean something else here. One may also be made `python_only`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = signature(type(self)).bind(*args, **kwargs)
        given.apply_defaults()
        self._set_checked(given.arguments)

    def _set_checked(self, given: Mapping[str, Any]) -> None:
        for option in declarations(type(self)):
            object.__setattr__(self, option.name, option.checked(given[option.name]))


def checked_argument(name: str, annotation: Any, value: Any, help: str = "") -> Any:
    """Check an argument of a public function or method that has no class of options."""
    annotation = ForwardRef(annotation) if isinstance(annotation, str) else annotation
    return Declaration(name, annotation, REQUIRED, False, Spec(help)).checked(value)


def takes(options: Callable[P, T]) -> Callable[[Callable[[T], R]], Callable[P, R]]:
    """Turn a function of one object of options into one that takes each option as an argument.

    Callers, type checkers and `help()` all see the class's fields as the function's own arguments.
    """
    declared = cast(type[Options], options)

    def decorate(body: Callable[[T], R]) -> Callable[P, R]:
        def checked(*args: P.args, **kwargs: P.kwargs) -> T:
            try:
                return options(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{body.__name__}() {error}") from None

        def function(*args: P.args, **kwargs: P.kwargs) -> R:
            with leaving_the_process_as_it_was():
                return body(checked(*args, **kwargs))

        async def coroutine_function(*args: P.args, **kwargs: P.kwargs) -> Any:
            with leaving_the_process_as_it_was():
                return await cast(Awaitable[Any], function(*args, **kwargs))

        public: Any = functools.wraps(body)(coroutine_function if inspect.iscoroutinefunction(body) else function)
        public.__annotations__ = {"return": body.__annotations__["return"]}
        public.__signature__ = signature(declared).replace(return_annotation=body.__annotations__["return"])
        public.__doc__ = with_args_section(body.__doc__, declared)
        return cast(Callable[P, R], public)

    return decorate


def values_for(target: type, options: Options, **instead: Any) -> dict[str, Any]:
    """Return the values of those options that are also fields of the dataclass `target`, updated by `instead`."""
    wanted = {each.name for each in fields(target)}
    return {each.name: getattr(options, each.name) for each in fields(options) if each.name in wanted} | instead


def signature(options: type[Options]) -> inspect.Signature:
    """Return the signature of a function that takes these options."""
    return inspect.Signature([_parameter(each) for each in declarations(options)])


def _parameter(option: Declaration) -> inspect.Parameter:
    annotation = getattr(option.annotation, "__forward_arg__", option.annotation)
    if option.spec.variadic:
        return inspect.Parameter(option.name, inspect.Parameter.VAR_POSITIONAL)
    kind = inspect.Parameter.KEYWORD_ONLY if option.keyword_only else inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(option.name, kind, default=option.default, annotation=annotation)


def with_args_section(docstring: str | None, options: type[Options]) -> str | None:
    """Return the docstring with an `Args:` section for the options, before its `Returns:` or `Raises:`."""
    if docstring is None:  # python -OO drops docstrings
        return None
    text = inspect.cleandoc(docstring)
    place = min((text.index(title) for title in ("\nReturns:\n", "\nRaises:\n") if title in text), default=len(text))
    return "\n".join([text[:place], "Args:", *map(_described, declarations(options)), text[place:]])


def _described(option: Declaration) -> str:
    spec, default = option.spec, option.default
    sentences = [f"{'*' * spec.variadic}{option.name}:", spec.help, spec.more]
    if spec.limits:
        sentences.append(f"{str(spec.limits).capitalize()}.")
    if isinstance(default, str | int | float):
        sentences.append(f"Default {json.dumps(default) if isinstance(default, str) else default}.")
    text = " ".join(filter(None, sentences))
    return textwrap.fill(text, 112, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)


def declarations(options: type[Options]) -> tuple[Declaration, ...]:
    """Return a class's options: the positional ones, then its own, then those of each group that it inherits."""
    return _declarations(cast(Hashable, options))


@functools.cache
def _declarations(options: type[Options]) -> tuple[Declaration, ...]:
    declared = {each.name: each for each in fields(options)}
    names = [name for name, each in declared.items() if not each.kw_only]
    names += [name for owner in options.__mro__ for name in inspect.get_annotations(owner) if name in declared]
    found = []
    for name in dict.fromkeys(names):
        field = declared[name]
        annotation, spec = get_args(field.type)
        if other := options.REWORDED.get(name):
            spec = replace(spec, help=other.help, more=other.more, python_only=spec.python_only or other.python_only)
        default = field.default if field.default_factory is MISSING else field.default_factory()
        default = REQUIRED if default is MISSING else default
        found.append(Declaration(name, annotation, default, field.kw_only is True, spec))
    return tuple(found)
