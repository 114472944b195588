"""What a server sent back."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str
    data: object
    """The text as JSON, or `None` if it isn't JSON."""
