"""Prompt templates: substituted once, in a sandbox, strict about what is missing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, UndefinedError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from voirdire.errors import InputError
from voirdire.files.storage import read_text
from voirdire.judges.text import as_text
from voirdire.suites.items import BlankCell

MAX_TEMPLATE_BYTES = 2**20


class _BlankError(Exception):
    pass


def _is_blank(value: object) -> bool:
    return value is None or isinstance(value, BlankCell)


def _printed(value: object) -> object:
    if _is_blank(value):
        raise _BlankError
    return as_text(value) if isinstance(value, list | dict) else value


_environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, finalize=_printed)


class Template:
    """A Jinja2 template over an item's fields. Lists and objects print as JSON."""

    def __init__(self, source: str, what: str = "the prompt") -> None:
        self.source = source
        try:
            self.fields = sorted(meta.find_undeclared_variables(_environment.parse(source)))
            self._template = _environment.from_string(source)
            self._template.globals = dict(self._template.globals)  # its ChainMap is slow to copy
        except TemplateSyntaxError as error:
            raise InputError(f"{what}, line {error.lineno}: {error.message}") from None
        if "expected" in self.fields:
            raise InputError(f"{what} uses `expected`, which a judge must never see")

    def render(self, fields: Mapping[str, Any]) -> str:
        """Raises `ValueError` if the item lacks something that the template needs."""
        try:
            return self._template.render(fields)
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
    if not path.resolve().is_relative_to(pack.resolve()):
        raise InputError(f"the prompt file {name} lies outside the pack; move it into {pack}")
    return read_text(path, max_bytes=MAX_TEMPLATE_BYTES)
