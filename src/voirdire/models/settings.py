"""The settings that name a model and say how to call it."""

from pydantic import Field, JsonValue

from voirdire.files.config import Strict


class Prices(Strict):
    """The price of a million tokens, in any one currency."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


class ModelSettings(Strict):
    """A model, and how to call it."""

    model: str = Field(min_length=1)
    """A model string, such as `openai/gpt-4o-mini` or `python:judges:support`."""
    base_url: str | None = None
    """The server's address, in place of the route's own."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Sampling and other options, under the names that the route uses."""
    structured: bool = True
    """Whether to ask for replies constrained to a schema."""
    context_window: int | None = Field(default=None, gt=0)
    """The model's window in tokens, for a server that might cut prompts without saying so."""
    timeout: float | None = Field(default=None, gt=0)
    """Seconds that one attempt may take."""
    attempts: int = Field(default=4, ge=1, le=20)
    """The most tries at a call that fails on the way."""
    concurrency: int = Field(default=8, ge=1, le=4096)
    """The most calls in flight."""
    prices: Prices | None = None
