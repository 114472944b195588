"""Prompt templates: substituted once, in a sandbox, strict about what is missing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, UndefinedError, meta, nodes

from voirdire.errors import InputError
from voirdire.files.links import lies_within
from voirdire.files.storage import read_text
from voirdire.judges.sandbox import RunawayError, Sandbox, start_meter
from voirdire.judges.text import as_text
from voirdire.suites.items import BlankCell

MAX_TEMPLATE_BYTES = 2**20
_MOST_PLAIN_PARTS = 32
_PRINTED_AS_JSON_OR_TEXT = {str, int, list, dict}


class _BlankError(Exception):
    pass


def _is_blank(value: object) -> bool:
    return value is None or isinstance(value, BlankCell)


def _printed(value: object) -> object:
    if _is_blank(value):
        raise _BlankError
    return as_text(value) if isinstance(value, list | dict) else value


_environment = Sandbox(undefined=StrictUndefined, finalize=_printed)


def _is_plain(tree: nodes.Template) -> bool:
    """Text and a few fields can't run away, and are quicker to render with no meter."""
    parts = list(tree.find_all(nodes.Node))
    plain = (nodes.Output, nodes.TemplateData, nodes.Name)
    return len(parts) <= _MOST_PLAIN_PARTS and all(
        isinstance(part, plain) and getattr(part, "name", "") != "self" for part in parts
    )


def _plain_parts(tree: nodes.Template) -> list[tuple[str, str]]:
    """Each part as (its text, "") or ("", its field)."""
    return [
        (getattr(part, "data", ""), getattr(part, "name", ""))
        for part in tree.find_all((nodes.TemplateData, nodes.Name))
    ]


class Template:
    """A Jinja2 template over an item's fields. Lists and objects print as JSON."""

    def __init__(self, source: str, what: str = "the prompt") -> None:
        self.source, self._what = source, what
        try:
            tree = _environment.parse(source)
            self._parts = _plain_parts(tree) if _is_plain(tree) else None
            if self._parts is None:
                tree = _environment.metered(tree)
            self.fields = sorted(meta.find_undeclared_variables(tree))
            self._template = _environment.from_string(tree)
            self._template.globals = dict(self._template.globals)  # its ChainMap is slow to copy
        except TemplateSyntaxError as error:
            raise InputError(f"{what}, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError, ValueError):  # Python's own limits
            raise InputError(f"{what} is nested too deeply, or has too long a number") from None
        if "expected" in self.fields:
            raise InputError(f"{what} uses `expected`, which a judge must never see")

    def render(self, fields: Mapping[str, Any]) -> str:
        """Raises `ValueError` if the item lacks something that the template needs."""
        if self._parts is not None:  # plain text needs nothing of Jinja, which is far slower
            values = [fields.get(name) if name else text for text, name in self._parts]
            if _PRINTED_AS_JSON_OR_TEXT.issuperset(map(type, values)):
                return "".join([one if type(one) is str else as_text(one) for one in values])
        start_meter()
        try:
            return self._template.render(fields)
        except (RunawayError, RecursionError) as error:
            problem = error if isinstance(error, RunawayError) else "calls itself without end"
            raise InputError(f"{self._what} {problem} on one item; simplify it") from None
        except _BlankError:
            blank = [name for name in self.fields if _is_blank(fields.get(name, ""))]
            name = blank[0] if blank else "a value"
            raise ValueError(
                f'{name} is empty; fill it in, or allow that with {{{{ {name} or "" }}}}'
            ) from None
        except UndefinedError as error:
            missing = [name for name in self.fields if f"'{name}' is undefined" == error.message]
            if missing:
                raise ValueError(f"the prompt uses {missing[0]}, which is missing") from None
            raise ValueError(f"the prompt can't be filled in: {error}") from None
        except (TemplateError, TypeError, ArithmeticError, LookupError) as error:
            raise ValueError(f"the prompt can't be filled in: {error}") from None


def read_prompt_file(pack: Path, name: str) -> str:
    """A prompt from the pack. One outside it would let a pack send any file to any server."""
    path = pack / name
    if not lies_within(path, pack):
        raise InputError(f"the prompt file {name} lies outside the pack; move it into {pack}")
    return read_text(path, max_bytes=MAX_TEMPLATE_BYTES)
