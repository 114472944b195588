"""The little of a corpus that a report needs, kept so that a large one is parsed only once."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from voirdire.admission.layout import declared_group
from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.files.rows import MAX_FILE_BYTES
from voirdire.files.storage import digest, read_text, write_text
from voirdire.gym.folder import Gym, ranges_of
from voirdire.judges.text import clip
from voirdire.suites.items import content_of
from voirdire.version import __version__

_NAME_CHARACTERS = 200


class CorpusIndex(Strict):
    """Each list has a value for each entry that the gym tunes on."""

    key: str
    """A hash of the corpus file and of the settings that it was read under."""
    ids: list[str]
    names: list[str]
    contents: list[str]
    groups: list[str]
    ranges: dict[str, list[float | None]]
    """Each entry's low end, then its high end."""


def corpus_index(gym: Gym, results: Path) -> CorpusIndex:
    """The stored index if it is current, and otherwise a new one."""
    settings, path = gym.settings, results / "corpus-index.json"
    dimensions = settings.all_dimensions()
    key = digest([gym.corpus_digest, dimensions, settings.scale, settings.holdout, __version__])
    with suppress(InputError, ValidationError):
        stored = CorpusIndex.model_validate_json(read_text(path, max_bytes=MAX_FILE_BYTES))
        if stored.key == key:
            return stored
    entries = gym.entries
    index = CorpusIndex(
        key=key,
        ids=[entry.id for entry in entries],
        names=[clip(str(e.fields.get("name") or e.id), _NAME_CHARACTERS) for e in entries],
        contents=[content_of(entry) for entry in entries],
        groups=[declared_group(entry) for entry in entries],
        ranges={
            name: [end for entry in entries for end in ranges_of(entry).get(name, (None, None))]
            for name in dimensions
        },
    )
    with suppress(OSError):  # a report must work in a folder that can only be read
        write_text(path, index.model_dump_json())
    return index
