"""The user's own judge: a function, sync or async, that is given the item's fields."""

import asyncio
import inspect
import json
from collections.abc import Callable, Sequence
from contextvars import copy_context
from copy import deepcopy
from functools import partial
from operator import attrgetter
from pathlib import Path
from socket import gaierror
from typing import Any

from pydantic_core import to_jsonable_python

from voirdire.errors import InputError, suggest
from voirdire.models.keys import environment_secrets, hide
from voirdire.models.pack_code import PackCode
from voirdire.models.protocol import Cause, Model, Reply, Request, TransientError
from voirdire.models.settings import ModelSettings
from voirdire.models.threads import DaemonPool


class PythonFunction(Model):
    """`python:module:function`."""

    _function: Callable[..., object]

    def __init__(self, name: str, settings: ModelSettings, pack: Path) -> None:
        super().__init__(name, settings, pack)
        self._module, _, self._attribute = name.partition(":")
        names = [*self._module.split("."), *self._attribute.split(".")]
        if not all(map(str.isidentifier, names)) or self._module.endswith(".py"):
            raise InputError(
                f"the model {settings.model!r} must read python:MODULE:FUNCTION, "
                "such as python:judges:support for `def support` in the pack's judges.py"
            )
        self._code: PackCode | None = None
        self._is_async = False
        self._threads = DaemonPool()
        self._secrets: list[str] = []

    def stored_digest(self) -> str:
        return (self._code or PackCode(self._module, self.pack)).digest()

    async def open(self) -> str:
        self._code = PackCode(self._module, self.pack)
        try:
            module = self._code.load()
        except (Exception, SystemExit) as error:
            raise InputError(f"importing {self._module} raised {self._describe(error)}") from None
        self._secrets = environment_secrets()
        try:
            self._function = attrgetter(self._attribute)(module)
        except AttributeError:
            known = [name for name, value in vars(module).items() if inspect.isfunction(value)]
            raise InputError(
                f"{self._module} has no function {self._attribute}; "
                f"{suggest(self._attribute, known)}"
            ) from None
        self._check_signature()
        self._is_async = inspect.iscoroutinefunction(self._function)
        return self._code.digest()

    def _check_signature(self) -> None:
        try:
            inspect.signature(self._function).bind({}, **self.settings.options)
        except TypeError as error:
            raise InputError(
                f"{self.settings.model} must take the item's fields as one argument, "
                f"and each of the profile's options as a keyword: {error}"
            ) from None
        except ValueError:  # a compiled function may not publish its signature
            pass

    async def close(self) -> None:
        self._threads.close()
        if self._code:
            self._code.unload()

    async def complete(self, requests: Sequence[Request]) -> list[Reply]:
        return [await self._ask(request) for request in requests]

    async def _ask(self, request: Request) -> Reply:
        fields, options = _own_copy([dict(request.fields or {}), self.settings.options])
        try:
            result = await self._run(partial(self._function, fields, **options))
        except (Exception, SystemExit) as error:
            if (fault := _network_fault(error)) is None:
                return Reply(self._describe(error), Cause.EXCEPTION)
            raise TransientError(
                Cause.TIMEOUT if isinstance(fault, TimeoutError) else Cause.TRANSPORT,
                self._describe(error),
                unreachable=isinstance(fault, ConnectionRefusedError | gaierror),
            ) from None
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return Reply(self._describe(error), Cause.EXCEPTION)  # the judge's own, not ours
        return self._as_reply(result)

    async def _run(self, call: Callable[[], object]) -> object:
        if self._is_async:
            await asyncio.sleep(0)  # a judge that never awaits would otherwise shut out Ctrl-C
            result = call()
        else:
            in_context = partial(copy_context().run, _without_stop_iteration, call)
            result = await self._threads.submit(in_context)
        return await result if inspect.isawaitable(result) else result

    def _as_reply(self, result: object) -> Reply:
        try:
            value = to_jsonable_python(result, fallback=_from_array)
        except (AttributeError, TypeError, ValueError):
            value = None
        if value is None:
            problem = f"the judge returned {type(result).__name__}, which is not a reply"
            return Reply(problem, Cause.UNREADABLE)
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return Reply(hide(text, self._secrets))

    def _describe(self, error: BaseException) -> str:
        message = hide(f"{type(error).__name__}: {error}".removesuffix(": "), environment_secrets())
        return self._code.public_names(message) if self._code else message


def _own_copy(value: Any) -> Any:
    """For the judge to change as it likes. On plain data `deepcopy` is much slower."""
    if (kind := type(value)) is dict:
        return {key: _own_copy(part) for key, part in value.items()}
    if kind is list:
        return [*map(_own_copy, value)]
    return value if value is None or kind in (str, int, float, bool) else deepcopy(value)


def _without_stop_iteration(call: Callable[[], object]) -> object:
    # An asyncio future can't carry StopIteration, and would never finish.
    try:
        return call()
    except StopIteration as error:
        raise RuntimeError("the judge raised StopIteration") from error


def _from_array(value: Any) -> object:
    """NumPy's and PyTorch's numbers, which classifiers return."""
    return value.tolist()


def _network_fault(error: BaseException) -> BaseException | None:
    """HTTP clients wrap a time-out or a lost connection in exceptions of their own."""
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    faults = (TimeoutError, ConnectionError, gaierror)
    return next((link for link in reversed(chain) if isinstance(link, faults)), None)
