"""Starting a pack, and the demo."""

from pathlib import Path
from typing import TYPE_CHECKING

from voirdire.api.blocking import blocking
from voirdire.engine.progress import Progress
from voirdire.errors import InputError
from voirdire.files.storage import write_text
from voirdire.judges.pack import CONFIG_NAME, Pack
from voirdire.suites.items import BUNDLED

if TYPE_CHECKING:
    from voirdire.api.calibrate import Calibration

DEMO_FOLDER = "voirdire-demo"
DEMO_PROFILES = ("nli", "smollm")
_CLAIMS = BUNDLED / "demo" / "claims.jsonl"


def init(pack: Path | str = ".") -> list[Path]:
    """Write a starter `voirdire.yaml` and suite, and return the files written.

    Raises:
        InputError: If the folder already has a `voirdire.yaml`.
    """
    root = Path(pack)
    if (root / CONFIG_NAME).exists():
        raise InputError(f"{root / CONFIG_NAME} already exists; edit it, or use --pack DIR")
    return _copy_missing([_CLAIMS, BUNDLED / "starter" / CONFIG_NAME], root)


async def demo_async(
    folder: Path | str = DEMO_FOLDER, *, progress: bool | Progress = True
) -> "list[Calibration]":
    """Write an example pack and examine its two embedded judges. Edits to the pack are kept."""
    from voirdire.api.calibrate import calibrate_async  # `init` needs none of it

    root = Path(folder)
    if (root / CONFIG_NAME).exists():
        is_demo = Pack(root).config.profiles.keys() >= set(DEMO_PROFILES)
    else:
        is_demo = not (root / _CLAIMS.name).exists()
    if not is_demo:
        raise InputError(f"{root} holds another pack; give the demo a folder of its own")
    _copy_missing([BUNDLED / "demo" / CONFIG_NAME, _CLAIMS], root)
    return [
        await calibrate_async(name, pack=root, all_items=True, progress=progress)
        for name in DEMO_PROFILES
    ]


demo = blocking(demo_async)


def _copy_missing(sources: list[Path], folder: Path) -> list[Path]:
    missing = [source for source in sources if not (folder / source.name).exists()]
    for source in missing:
        write_text(folder / source.name, source.read_text(encoding="utf-8"))
    return [folder / source.name for source in missing]
