"""Loads a model from a folder: safetensors only, none of its code, and nothing printed."""

import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import logging

from voirdire.errors import ModelError
from voirdire.models.local.linear import speed_up_linear_layers
from voirdire.models.local.location import is_classifier, read_json
from voirdire.models.local.worker import checkpoint

# transformers' Auto classes, and peft's wrappers, share no static type.
Network = Any
Tokenizer = Any

_FILES_ONLY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def best_device() -> torch.device:
    """A GPU where there is one."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def load_tokenizer(folder: Path) -> Tokenizer:
    with _loading(folder):
        return transformers.AutoTokenizer.from_pretrained(folder, **_FILES_ONLY)


def load_network(folder: Path, dtype: str = "float32") -> Network:
    """A classifier or a causal language model, on the best device and ready for inference."""
    auto: Any = (
        transformers.AutoModelForSequenceClassification
        if is_classifier(folder)
        else transformers.AutoModelForCausalLM
    )
    with _loading(folder):
        network, report = auto.from_pretrained(
            folder,
            dtype=getattr(torch, dtype),
            use_safetensors=True,
            output_loading_info=True,
            **_FILES_ONLY,
        )
        network.to(best_device())
    if missing := sorted(report["missing_keys"]):
        raise ModelError(
            f"{folder} has no weights for {missing[0]}, which would be left random. "
            "Use a trained chat model or text classifier"
        )
    for module in network.modules():
        if isinstance(module, torch.nn.ModuleList):
            for layer in module:
                layer.register_forward_pre_hook(checkpoint)
    speed_up_linear_layers(network)
    return network.eval()


def context_window(network: Network, tokenizer: Tokenizer) -> int:
    """The most tokens that the model takes: the least of the limits that it states."""
    limits = [tokenizer.model_max_length]  # enormous where the tokenizer states none
    if positions := getattr(network.config.get_text_config(), "max_position_embeddings", None):
        # RoBERTa and its relatives number their positions from just past the padding index.
        embeddings = getattr(network.base_model, "embeddings", None)
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        limits.append(positions if padding is None else positions - padding - 1)
    return int(min(limit for limit in limits if limit > 0))


def stop_tokens(folder: Path, tokenizer: Tokenizer) -> frozenset[int]:
    """The tokens that end a reply."""
    stops = [tokenizer.eos_token_id]
    for path in (folder / "config.json", folder / "generation_config.json"):
        named = read_json(path).get("eos_token_id") if path.is_file() else None
        stops += named if isinstance(named, list) else [named]
    return frozenset(token for token in stops if token is not None)


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    checkpoint()
    controls: Any = logging
    verbosity, had_bars = controls.get_verbosity(), controls.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"):
        controls.set_verbosity_error()
        controls.disable_progress_bar()
        try:
            yield
        except CancelledError:
            raise
        except Exception as error:  # each file format has errors of its own
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"can't load {folder} as a chat model or a text classifier: {reason}"
            ) from error
        finally:
            controls.set_verbosity(verbosity)
            if had_bars:
                controls.enable_progress_bar()
