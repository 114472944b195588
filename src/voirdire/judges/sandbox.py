"""Jinja's sandbox keeps a template from Python. This also keeps it from running away."""

import re
from collections.abc import (
    Callable,
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    Sized,
    ValuesView,
)
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

MOST_STEPS = 200_000
MOST_CHARACTERS = 2**26
"""Of all the values that one rendering makes on its way."""
MOST_BITS = 2**14

_PARTS_A_STEP = 16
_PADDING = {"batch", "center", "ljust", "rjust", "slice", "to_bytes", "zfill"}
_MULTIPLYING = {"expandtabs", "indent", "tojson", "translate", "urlize"}
"""Filters and methods whose result can be as large as their subject times their arguments."""
_FORMATTING = {"format", "format_map"}
_WIDTH = re.compile(r"[%:][^\s%:{}]{0,64}?(\d{1,20})")
_Values = (list, tuple, set, ItemsView, KeysView, ValuesView)


class RunawayError(Exception):
    """The message names the limit."""


@dataclass(slots=True)
class _Meter:
    steps: int = 0
    characters: int = 0


_meter: ContextVar[_Meter] = ContextVar("meter")


def start_meter() -> None:
    _meter.set(_Meter())


def _allow(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise RunawayError(f"makes more than {MOST_CHARACTERS:,} characters")


def _step(count: int = 1) -> _Meter:
    meter = _meter.get()
    meter.steps += count
    if meter.steps > MOST_STEPS:
        raise RunawayError(f"takes more than {MOST_STEPS:,} steps")
    return meter


def _size(value: object) -> int:
    """About its length in print, with a part counted as often as it appears."""
    if isinstance(value, str | bytes | range):
        return len(value) + 1
    if isinstance(value, Namespace):
        value = object.__getattribute__(value, "__dict__")
    if isinstance(value, Mapping):
        value = [*value, *value.values()]
    if not isinstance(value, _Values):
        return 1
    _step(1 + len(value) // _PARTS_A_STEP)
    return 1 + sum(map(_size, value))


def _reach(arguments: Iterable[object]) -> int:
    """The most that the arguments can add for each part of their subject."""
    return sum(abs(one) if isinstance(one, int) else _size(one) for one in arguments)


def _check_call(name: str, subject: object, arguments: list[Any]) -> None:
    if name == "join":
        _allow(len(subject) * _reach(arguments) if isinstance(subject, Sized) else 0)
    elif name == "replace" and len(arguments) > 1:
        _allow(str(subject).count(str(arguments[0])) * _reach(arguments[:2]))
    elif name == "wordwrap":  # a greater width makes less
        _allow(_size(subject) * _reach(one for one in arguments if isinstance(one, str)))
    elif name in _PADDING:
        _allow(_reach(arguments))
    elif name in _MULTIPLYING:
        _allow(_size(subject) * _reach(arguments))
    elif name in _FORMATTING:
        text = str(subject)
        flat = [*arguments]
        for one in arguments:
            flat += one.values() if isinstance(one, Mapping) else ()
        widths = [int(width) for width in _WIDTH.findall(text)]
        if "*" in text or re.search(r":[^{}]{0,64}\{", text):  # the width is an argument
            widths += (int(str(one)[:20]) for one in flat if str(one).removeprefix("-").isdecimal())
        fields = text.count("{") + text.count("%")
        _allow(fields * (max(map(abs, widths), default=0) + _size(arguments)))
    elif name == "round":
        _check_bits(_reach(arguments))


def _check_bits(bits: int) -> None:
    if bits > MOST_BITS:
        raise RunawayError(f"makes a number of more than {MOST_BITS:,} bits")


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) else value


def _checked(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    first = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def checked(*given: Any, **named: Any) -> Any:
        given = tuple(map(_listed, given)) if name == "join" else given
        _check_call(name, given[first], [*given[first + 1 :], *named.values()])
        return _made(None, function(*given, **named))

    return checked


@pass_context  # which also keeps Jinja from working it out as it compiles
def _made(_: object, value: Any) -> Any:
    meter = _step()
    meter.characters += _size(value)
    _allow(meter.characters)
    return value


@pass_context
def _looped(_: object, values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        _step()
        yield value


class _Metering(NodeTransformer):
    """Passes each value that a template makes or prints, and each loop, through the meter."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        call = node.call if isinstance(node, nodes.CallBlock) else None
        node = super().generic_visit(node, *args, **kwargs)
        if isinstance(node, nodes.CallBlock) and call:
            node.call = call  # Jinja wants the bare call here
        elif isinstance(node, nodes.For):
            node.iter = _through("_looped", node.iter)
        elif isinstance(node, nodes.Output | nodes.Concat):
            node.nodes = [_through("_made", part) for part in node.nodes]
        elif _makes_a_value(node):
            return _through("_made", node)
        return node


def _makes_a_value(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Getitem):
        return isinstance(node.arg, nodes.Slice)
    if isinstance(node, nodes.Tuple):
        return node.ctx == "load"
    return isinstance(
        node, nodes.Add | nodes.Mul | nodes.Mod | nodes.Call | nodes.Dict | nodes.List
    )


def _through(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class Sandbox(ImmutableSandboxedEnvironment):
    """Call `start_meter` before each rendering of a tree that has been through `metered`."""

    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self, **settings: Any) -> None:
        super().__init__(optimized=False, **settings)
        del self.globals["lipsum"]
        self.filters = {name: _checked(name, function) for name, function in self.filters.items()}
        self.filters |= {"_made": _made, "_looped": _looped}

    def metered(self, tree: nodes.Template) -> nodes.Template:
        _Metering().visit(tree)
        tree.set_environment(self)
        return tree

    def call(self, context: Context, function: Any, /, *given: Any, **named: Any) -> Any:
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps str.format
        if isinstance(subject := getattr(method, "__self__", None), str | bytes | int):
            given = tuple(map(_listed, given))
            own = (value for name, value in named.items() if not name.startswith("_"))
            if method.__name__ == "join" and given:  # the filter has them the other way round
                _check_call("join", given[0], [subject])
            else:
                _check_call(method.__name__, subject, [*given, *own])
        return super().call(context, function, *given, **named)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            if operator == "**":
                _check_bits(left.bit_length() * right)
            _check_bits(left.bit_length() + right.bit_length())
        elif operator == "*" and isinstance(right, int):
            _allow(_size(left) * right if isinstance(left, Sized) else 0)
        elif operator == "*" and isinstance(left, int):
            _allow(left * _size(right) if isinstance(right, Sized) else 0)
        elif operator == "%" and isinstance(left, str | bytes):
            _check_call("format", left, [*right] if isinstance(right, tuple) else [right])
        return super().call_binop(context, operator, left, right)
