"""From a model string to the module that serves it."""

from importlib import import_module
from pathlib import Path

from voirdire.errors import InputError
from voirdire.models.protocol import Model
from voirdire.models.settings import ModelSettings

# Imported only when named, so that no command pays for a route that it doesn't use.
_ROUTES = {
    "ollama/": ("ollama", "Ollama"),
    "openai/": ("openai", "OpenAI"),
    "gemini/": ("gemini", "Gemini"),
    "anthropic/": ("anthropic", "Anthropic"),
    "local/": ("local.model", "LocalModel"),
    "python:": ("python", "PythonFunction"),
}


def split_model(model: str) -> tuple[str, str]:
    """A model string's route and the name within it. A bare name is Ollama's."""
    route = next((route for route in _ROUTES if model.startswith(route)), None)
    if route is None and "/" in model:
        raise InputError(
            f"the model {model!r} names no route; start it with one of {', '.join(_ROUTES)}"
        )
    route = route or "ollama/"
    if not (name := model.removeprefix(route)):
        raise InputError(f"the model {model!r} needs a name after its route")
    return route, name


def takes_fields(model: str) -> bool:
    """Whether the model is given the item's fields rather than a prompt."""
    return model.startswith("python:")


def build_model(settings: ModelSettings, pack: Path) -> Model:
    """The model that the settings name, not yet opened."""
    route, name = split_model(settings.model)
    module, class_name = _ROUTES[route]
    model_class: type[Model] = getattr(import_module(f"voirdire.models.{module}"), class_name)
    return model_class(name, settings, pack)
