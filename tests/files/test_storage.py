import errno
import hashlib
import json
import os

import pytest

from voirdire.errors import InputError
from voirdire.files.storage import digest, read_text, safe_name, untracked_folder, write_text


def test_text_is_read_the_same_as_windows_saves_it(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes("\ufeffcafé\r\nb".encode())
    assert read_text(path, max_bytes=11) == "café\nb"
    with pytest.raises(InputError, match="holds 11 bytes; the limit is 10"):
        read_text(path, max_bytes=10)


def test_what_cannot_be_read_is_an_input_error(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\ncaf\xe9")
    with pytest.raises(InputError, match="line 2: not UTF-8"):
        read_text(tmp_path / "a.txt", max_bytes=100)
    with pytest.raises(InputError, match="can't read"):
        read_text(tmp_path, max_bytes=2**20)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "new" / "a.txt"
    write_text(path, "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_text(path, "new")
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_half_an_emoji_in_a_reply_survives_as_json(tmp_path):
    write_text(tmp_path / "a.json", json.dumps("cut \ud83d", ensure_ascii=False))
    assert json.loads(read_text(tmp_path / "a.json", max_bytes=100)) == "cut \ud83d"


def test_an_untracked_folder_keeps_the_users_own_ignore_file(tmp_path):
    ignore = untracked_folder(tmp_path / "cache") / ".gitignore"
    assert ignore.read_text() == "*\n"
    ignore.write_text("mine\n")
    untracked_folder(tmp_path / "cache")
    assert ignore.read_text() == "mine\n"


def test_digests_keep_the_form_that_stored_receipts_rely_on():
    expected = hashlib.sha256(b'{"a":[1,"\\u00e9"],"b":null}').hexdigest()
    assert digest({"b": None, "a": [1, "é"]}) == expected


@pytest.mark.parametrize("name", ["", "..", "../a", "a/b", "a\\b", "/a", "a\n", "A", "a" * 65])
def test_a_name_cannot_lead_out_of_its_folder(name):
    assert safe_name("seeded-v1.2", "suite") == "seeded-v1.2"
    with pytest.raises(InputError, match="can't name a suite"):
        safe_name(name, "suite")
