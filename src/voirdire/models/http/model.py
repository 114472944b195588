"""A model behind a server. A route adds only its own request and reply shapes."""

import os
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import ValidationError
from yarl import URL

from voirdire.errors import InputError, ModelError
from voirdire.models.http.faults import Fault, read_fault
from voirdire.models.http.length import too_long, was_cut
from voirdire.models.http.schemas import strict_schema
from voirdire.models.keys import Provider, how_to_pair, is_home, key_for, parse_address
from voirdire.models.protocol import Cause, Model, Reply, Request, TransientError
from voirdire.models.settings import ModelSettings

if TYPE_CHECKING:
    from voirdire.models.http.connection import Connection

_SCHEMA_WORDS = ("format", "schema", "output_config", "grammar", "structured")


class HttpModel(Model):
    """Finds the server and its key, classes errors, and checks that the prompt was read whole."""

    provider: ClassVar[Provider]
    path: ClassVar[str]
    """The chat endpoint, under the base address."""
    reserved_options: ClassVar[Collection[str]] = ()
    """What the route must control, besides the model, the messages and streaming."""
    schema_option: ClassVar[str]
    """The option that asks for a reply format, which is the user's if `structured` is off."""
    schema_keywords: ClassVar[Collection[str]] = ()

    def __init__(self, name: str, settings: ModelSettings, pack: Path) -> None:
        super().__init__(name, settings, pack)
        for option in settings.options:
            if option in ("model", "messages", "stream", *self.reserved_options):
                raise InputError(f"{settings.model}: voirdire sets {option}; remove that option")
        if settings.structured and self.schema_option in settings.options:
            raise InputError(
                f"{settings.model}: the option {self.schema_option} needs `structured: false`"
            )
        self.window = settings.context_window
        self.base_url = (
            parse_address(settings.base_url, "base_url")
            if settings.base_url
            else self._environment_url() or self.default_url()
        )
        self._options = self.effective_options()
        self._chat_url = self.base_url / self.path
        self._connection: Connection | None = None
        self._has_key = False
        self._last_schema: tuple[object, Mapping[str, Any]] = (None, {})

    def default_url(self) -> URL:
        return URL(self.provider.home)

    def _environment_url(self) -> URL | None:
        variable = self.provider.url_variable
        text = os.environ.get(variable, "").strip()
        return parse_address(self.spell_out(text), variable) if text else None

    def spell_out(self, address: str) -> str:
        """The full address that the route's environment variable stands for."""
        return address

    def address(self) -> str:
        return f"{self.settings.model} at {self.base_url}"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def body(self, request: Request, schema: Mapping[str, Any] | None) -> dict[str, Any]:
        """What to send. `schema` is the request's, adapted, or `None` if it isn't to be sent."""

    @abstractmethod
    async def read(self, data: object) -> Reply:
        """The reply in a successful response. Raises `ValidationError` if there is none."""

    def adapt(self, schema: Mapping[str, Any]) -> Mapping[str, Any]:
        return strict_schema(schema, self.schema_keywords)

    @property
    def connection(self) -> "Connection":
        assert self._connection, "the model isn't open"
        return self._connection

    async def open(self) -> str | None:
        from voirdire.models.http.connection import Connection  # aiohttp is slow to import

        key = key_for(self.base_url, self.provider, self._environment_url())
        if not key and is_home(self.base_url, self.provider):
            advice = how_to_pair(self.base_url, self.provider)
            raise ModelError(f"{self.settings.model} needs a key. {advice}")
        self._has_key = bool(key)
        self._connection = Connection(self.base_url, self.headers(key), key)
        return None

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def complete(self, requests: Sequence[Request]) -> list[Reply]:
        return [await self.ask(request) for request in requests]

    async def ask(self, request: Request) -> Reply:
        """One attempt at one request."""
        if reason := too_long(request.messages, self.window):
            return Reply(reason, Cause.CONTEXT)
        schema = self._schema_for(request)
        response = await self.connection.send(self._chat_url, self.body(request, schema))
        if fault := read_fault(response):
            if fault.item_failure:
                return Reply(str(fault), fault.item_failure)
            raise self.error_for(fault, sent_schema=schema is not None)
        try:
            reply = await self.read(response.data)
        except ValidationError:
            problem = f"{self._chat_url} sent part of a reply, or something that isn't one"
            raise TransientError(Cause.TRANSPORT, problem) from None
        if reason := was_cut(request.messages, reply, self.window):
            return replace(reply, text=reason, failure=Cause.CONTEXT)
        return reply

    def _schema_for(self, request: Request) -> Mapping[str, Any] | None:
        if request.schema is None or not self.settings.structured:
            return None
        if request.schema is not self._last_schema[0]:
            self._last_schema = (request.schema, self.adapt(request.schema))
        return self._last_schema[1]

    def error_for(self, fault: Fault, *, sent_schema: bool = False) -> Exception:
        """The error that says whether to ask again and, if not, what to mend."""
        if fault.passing_failure and not fault.spent_quota:
            return TransientError(fault.passing_failure, str(fault), retry_after=fault.retry_after)
        if fault.about_key:  # such messages quote part of the key
            fault = replace(fault, message="")
        advice = self.advice(fault) or self._advice_on_settings(fault, sent_schema)
        return ModelError(f"{self.address()} answered {str(fault).rstrip('.')}. {advice}")

    def advice(self, fault: Fault) -> str | None:
        if fault.spent_quota:
            return "The quota is spent. Finished calls are kept; run the command again later."
        if fault.about_key or fault.status == 403:
            if self._has_key:
                return "Check that the key is current and may use this model."
            return how_to_pair(self.base_url, self.provider)
        if fault.status < 400:
            return "Redirects aren't followed; set base_url to the final address."
        if fault.status in (404, 405):
            return f"Check the model's name, and that {self._chat_url} is the server's endpoint."
        return None

    def _advice_on_settings(self, fault: Fault, sent_schema: bool) -> str:
        about = (fault.parameter or fault.message).lower()
        if sent_schema and any(word in about for word in _SCHEMA_WORDS):
            return "It rejects the reply schema; set `structured: false`."
        if named := [option for option in self._options if option.lower() in about]:
            return f"It rejects the setting {', '.join(named)}; change that under `options`."
        advice = f"The options sent were: {', '.join(self._options) or 'none'}."
        if sent_schema:
            advice += " If the server has no schema-constrained replies, set `structured: false`."
        return advice
