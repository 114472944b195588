"""The options of a local model."""

from typing import Literal

from pydantic import Field

from voirdire.files.config import Strict

Precision = Literal["float32", "bfloat16", "float16"]

DECODING_OPTIONS = ("max_tokens", "temperature", "top_p", "top_k", "repeat_penalty")


class LocalOptions(Strict):
    """Everything that shapes a reply. The model's own generation settings are never used."""

    dtype: Precision = "float32"
    max_tokens: int = Field(default=1024, gt=0)
    temperature: float = Field(default=0.0, ge=0)
    top_p: float = Field(default=1.0, gt=0, le=1)
    top_k: int = Field(default=0, ge=0)
    """0 keeps every token."""
    repeat_penalty: float = Field(default=1.0, gt=0)
    seed: int | None = None
    num_ctx: int | None = Field(default=None, gt=0)
    """A window smaller than the model's own."""
