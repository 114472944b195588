"""Gemini, through Google's Chat Completions endpoint."""

from voirdire.models.keys import Provider
from voirdire.models.openai import OpenAI


class Gemini(OpenAI):
    """`gemini/NAME`."""

    provider = Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "GEMINI_BASE_URL",
    )
