"""The models in memory. Judges that use the same weights at the same time share one copy."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from voirdire.errors import ModelError, needs_extra
from voirdire.models.local.location import PURPOSE, is_classifier
from voirdire.models.local.options import LocalOptions
from voirdire.models.protocol import Reply, Request

if TYPE_CHECKING:
    from voirdire.models.local.chat import ChatModel
    from voirdire.models.local.classifier import Classifier

# One thread for all models: torch uses every core, and two passes at once only slow each other.
COMPUTE = ThreadPoolExecutor(1, thread_name_prefix="voirdire-local")

_residents: WeakValueDictionary[tuple[Path, str, str], "Resident"] = WeakValueDictionary()
_lock = threading.Lock()


class Resident:
    """Weights that load at the first request, and are freed with the last reference to this."""

    def __init__(self, folder: Path, dtype: str) -> None:
        self._folder = folder
        self._dtype = dtype
        self._loaded: ChatModel | Classifier | None = None

    def answer(
        self, requests: Sequence[Request], options: LocalOptions, window: int | None
    ) -> list[Reply]:
        """Blocks; call it in `COMPUTE`. `window` can only lower the model's own."""
        with needs_extra("local", PURPOSE):
            import torch

            from voirdire.models.local.chat import ChatModel
            from voirdire.models.local.classifier import Classifier

        try:
            if self._loaded is None:
                kind = Classifier if is_classifier(self._folder) else ChatModel
                self._loaded = kind(self._folder, self._dtype)
            own = self._loaded.window
            return self._loaded.answer(requests, options, min(own, window or own))
        except torch.OutOfMemoryError:
            raise ModelError(
                f"{self._folder} doesn't fit the GPU's memory; "
                "set the option dtype to bfloat16, or use a smaller model"
            ) from None


def resident(folder: Path, model_digest: str, dtype: str) -> Resident:
    """The one copy of this model at this precision."""
    with _lock:
        return _residents.setdefault((folder, model_digest, dtype), Resident(folder, dtype))
