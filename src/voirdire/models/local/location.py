"""Finds a model's files: in a folder, in the Hugging Face cache, or on the Hub."""

import json
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from voirdire.errors import ModelError, needs_extra
from voirdire.files.storage import read_text

PURPOSE = "a local/ model"
MAX_JSON_BYTES = 2**26

_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_WEIGHTS = "model.safetensors"
_WEIGHTS_INDEX = "model.safetensors.index.json"
_SETTINGS = re.compile(
    r"((generation_|tokenizer_)?config|tokenizer|special_tokens_map|added_tokens)\.json"
    r"|chat_template\.(jinja|json)"
)
_VOCABULARY = re.compile(r"vocab\.(json|txt)|merges\.txt|tekken\.json|[\w.]+\.model")


def locate(name: str, pack: Path, revision: str | None = None) -> Path:
    """The folder that holds the model, downloaded first if it isn't on this machine.

    `revision` is a commit, branch or tag on the Hub; a folder has none.
    """
    if folder := stored_folder(name, pack, revision):
        return folder
    if folder := _own_folder(name, pack):
        if not folder.is_dir():
            raise ModelError(f"local/{name}: there is no folder {folder}, and that is no Hub id")
    else:
        folder = _download(name, revision)
    model_files(folder)
    return folder


def stored_folder(name: str, pack: Path, revision: str | None = None) -> Path | None:
    """The model's folder if all of it is on this machine. Never uses the network."""
    try:
        folder = _own_folder(name, pack) or _snapshot(name, revision or "main")
        model_files(folder)
    except (ModelError, OSError, ModuleNotFoundError):
        return None
    return folder.resolve()


def model_files(folder: Path) -> list[Path]:
    """Every file that shapes the model's replies. Raises `ModelError` if one is missing."""
    present = {path.name for path in folder.iterdir() if path.is_file()}
    files = [folder / name for name in _needed(folder, present, folder.joinpath)]
    if missing := [path.name for path in files if not path.is_file()]:
        raise ModelError(f"{folder} lacks {', '.join(missing)}; copy the whole model there")
    if "transformers_weights" in read_json(folder / "config.json"):
        raise ModelError(f"{folder}: remove transformers_weights from config.json; use {_WEIGHTS}")
    return files


def is_classifier(folder: Path) -> bool:
    """Whether the model is a text classifier, as opposed to one that writes."""
    architectures = read_json(folder / "config.json").get("architectures") or ()
    return any(str(name).endswith("ForSequenceClassification") for name in architectures)


def read_json(path: Path) -> dict[str, Any]:
    """One of a model's settings files."""
    try:
        return dict(json.loads(read_text(path, max_bytes=MAX_JSON_BYTES)))
    except (ValueError, TypeError):
        raise ModelError(f"{path} is not a JSON object; replace it with a sound copy") from None


def _own_folder(name: str, pack: Path) -> Path | None:
    """The folder that the name means, unless it is a Hub id."""
    folder = pack / Path(name).expanduser()
    return folder if folder.is_dir() or not _HUB_ID.fullmatch(name) else None


def _snapshot(name: str, revision: str) -> Path:
    # The cache's layout is documented, and the library's own look-up is slow to import.
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE).expanduser() / "--".join(["models", *name.split("/")])
    ref = repository / "refs" / revision
    return repository / "snapshots" / (ref.read_text().strip() if ref.is_file() else revision)


def _needed(where: object, present: Collection[str], fetch: Callable[[str], Path]) -> list[str]:
    """The names of the files that a model needs, with the weights last."""
    if "adapter_config.json" in present:
        raise ModelError(f"{where} holds an adapter; merge it into its base model and save that")
    if "config.json" not in present:
        raise ModelError(f"{where} has no config.json, so it is not a transformers model")
    names = sorted(filter(_SETTINGS.fullmatch, present))
    if "tokenizer.json" not in present:
        if not (vocabulary := sorted(filter(_VOCABULARY.fullmatch, present))):
            raise ModelError(f"{where} has no tokenizer; save one beside the weights")
        names += vocabulary
    if _WEIGHTS in present:
        return [*names, _WEIGHTS]
    if _WEIGHTS_INDEX not in present:
        raise ModelError(
            f"{where} has no {_WEIGHTS}. Other formats can run code and aren't loaded; "
            "convert the model to safetensors, or serve it with Ollama"
        )
    shards = read_json(fetch(_WEIGHTS_INDEX)).get("weight_map", {})
    return [*names, _WEIGHTS_INDEX, *sorted(set(shards.values()))]


def _download(name: str, revision: str | None) -> Path:
    with needs_extra("local", PURPOSE):
        import huggingface_hub as hub
        from huggingface_hub import errors

    hub.constants.HF_HUB_DISABLE_TELEMETRY = True

    def fetch(file: str) -> Path:
        return Path(hub.hf_hub_download(name, file, revision=revision))

    try:
        listed = hub.list_repo_files(name, revision=revision)
        files = [fetch(file) for file in _needed(name, listed, fetch)]
    except errors.RevisionNotFoundError:
        raise ModelError(f"{name} has no revision {revision} on the Hugging Face Hub") from None
    except errors.GatedRepoError:
        raise ModelError(
            f"{name} is gated: accept its terms on the Hugging Face Hub, then set HF_TOKEN"
        ) from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise ModelError(
            f"local/{name} is neither a folder in the pack nor a model on the Hugging Face Hub. "
            "Check the spelling; a private model needs HF_TOKEN"
        ) from None
    except ModelError:
        raise
    except Exception as error:  # the HTTP client, and so its errors, vary with the version
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelError(
            f"local/{name} is neither a folder in the pack nor in the Hugging Face cache, and "
            f"downloading it failed: {reason}. Check the name and the connection"
        ) from error
    return files[0].parent
