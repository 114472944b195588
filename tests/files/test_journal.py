import asyncio

import pytest

from voirdire.files.journal import Journal, exclusive, read_journal


def test_a_record_can_be_read_as_soon_as_it_is_appended(tmp_path):
    path = tmp_path / "new" / "a.jsonl"
    assert list(read_journal(path)) == []
    record = {"text": "a\r\nb\u2028\ud83d"}
    with Journal(path) as journal:
        journal.append(record)
        assert list(read_journal(path)) == [record]


def test_a_tear_at_any_byte_loses_only_its_own_record(tmp_path):
    path = tmp_path / "a.jsonl"
    torn = b'{"n":2,"inner":{"n":9}}'
    for cut in range(len(torn)):
        path.write_bytes(b'{"n":1}\n' + torn[:cut])
        with Journal(path) as journal:
            journal.append({"n": 3})
        assert list(read_journal(path)) == [{"n": 1}, {"n": 3}]


def test_two_writers_keep_each_others_records(tmp_path):
    path = tmp_path / "a.jsonl"
    with Journal(path) as first, Journal(path) as second:
        for n, journal in enumerate([first, second, first, second]):
            journal.append({"n": n, "text": "x" * 20_000})
    assert [record["n"] for record in read_journal(path)] == [0, 1, 2, 3]


async def test_a_second_holder_waits_and_a_failure_frees_the_lock(tmp_path):
    path = tmp_path / "a.jsonl"
    waiting = asyncio.Event()

    async def hold():
        async with exclusive(path, waiting.set):
            return "held"

    with pytest.raises(RuntimeError, match="first"):
        async with exclusive(path):
            second = asyncio.create_task(hold())
            await asyncio.wait_for(waiting.wait(), 10)
            assert not second.done()
            raise RuntimeError("first")
    assert await asyncio.wait_for(second, 10) == "held"
