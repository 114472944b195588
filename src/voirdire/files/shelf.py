"""Records that wait in a temporary file, so that a large suite's text needn't fit in memory."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import ItemsView, Iterator, KeysView, Mapping
from typing import Any


class Shelf:
    """The file has no name, only this process writes it, and it goes with its last record."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._size = 0
        self._last: tuple[int, dict[str, Any]] = (-1, {})

    def put(self, record: Mapping[str, Any]) -> Mapping[str, Any]:
        data = pickle.dumps(dict(record))
        with self._lock:
            start, self._size = self._size, self._size + len(data)
            if self._last[0] >= 0:  # a read has moved the position
                self._file.seek(start)
            self._file.write(data)
        return _Shelved(self, start, len(data))

    def take(self, start: int, length: int) -> dict[str, Any]:
        """The last record is kept at hand, since its fields are read one after another."""
        if (last := self._last)[0] != start:
            with self._lock:
                self._file.seek(start)
                last = self._last = start, pickle.loads(self._file.read(length))
        return last[1]


class _Shelved(Mapping[str, Any]):
    __slots__ = ("_length", "_shelf", "_start")

    def __init__(self, shelf: Shelf, start: int, length: int) -> None:
        self._shelf, self._start, self._length = shelf, start, length

    def _record(self) -> dict[str, Any]:
        return self._shelf.take(self._start, self._length)

    def __getitem__(self, name: str) -> Any:
        return self._shelf.take(self._start, self._length)[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._shelf.take(self._start, self._length).get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._record())

    def __len__(self) -> int:
        return len(self._record())

    def keys(self) -> KeysView[str]:
        return self._record().keys()

    def items(self) -> ItemsView[str, Any]:
        return self._record().items()

    def __repr__(self) -> str:
        return repr(self._record())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain dictionary."""
        return dict, (self._record(),)
