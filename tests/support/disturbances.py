"""The faults of the campaign. Each disturbs a `Trial`, and returns whether it struck."""

import os
import resource
import shutil
import signal
import time
from contextlib import suppress

from tests.support.server import Break, Fail, Raw

LARGEST_SMALL_DISK = 2**26


def _server_fault(actions, most_calls=16):
    """A spell of bad answers: a short one is mended by retries, and a long one loses calls."""

    def disturb(trial):
        first, length = trial.some_call(), trial.random.randint(1, most_calls)
        trial.faults = {first + step: trial.random.choice(actions) for step in range(length)}
        command = trial.start()
        if Break.HANG in actions and not trial.workload.times_out:
            trial.await_call(first, command)
            time.sleep(0.2)
            trial.stop(command, signal.SIGINT)
        trial.finish(command)
        return trial.asked > first

    return disturb


def _stopped_by(number):
    def disturb(trial):
        struck = False
        for _ in range(trial.random.randint(1, 2)):
            command = trial.start()
            if trial.random.random() < 0.5:
                trial.await_call(trial.some_call(), command)
            else:  # aimed at the writing of the results
                trial.await_call(trial.expected.calls.total() - 1, command)
                time.sleep(trial.random.uniform(0, trial.expected.seconds_writing))
            trial.stop(command, number)
            struck |= trial.finish(command).code not in (0, 1, 3)
        return struck

    return disturb


def _file_size_limit(trial):
    """No file may grow past a size just under that of one which the command writes."""
    size = trial.random.choice(trial.expected.sizes)
    limits = {resource.RLIMIT_FSIZE: int(size * trial.random.uniform(0.2, 1))}
    return _out_of_space(trial, trial.start(limits=limits))


def _full_disk(trial):
    """The pack lies on a small disk, which is filled but for part of what the command needs."""
    usage = shutil.disk_usage(trial.folder)
    assert usage.total <= LARGEST_SMALL_DISK, "only a small, spare disk may be filled"
    room = int(sum(trial.expected.sizes) * trial.random.random() ** 3)
    ballast = trial.folder.with_name("ballast")
    try:
        with ballast.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, usage.free - room)
        return _out_of_space(trial, trial.start())
    finally:
        ballast.unlink()


def _out_of_space(trial, command):
    trial.stops += 1
    return trial.finish(command).code == 2


def _torn_line(trial):
    command = trial.start()
    trial.await_call(max(trial.some_call(), 6), command)
    trial.stop(command, signal.SIGKILL)
    trial.finish(command)
    ledger = max(trial.ledgers(), key=lambda path: path.stat().st_mtime_ns)
    with suppress(IndexError):
        last = ledger.read_bytes().splitlines(keepends=True)[-1]
        os.truncate(ledger, ledger.stat().st_size - trial.random.randint(2, len(last) - 1))
        trial.torn += 1
        return True
    return False


def _two_at_once(trial):
    first = trial.start()
    if trial.random.random() < 0.5:
        trial.await_call(trial.some_call() // 2, first)
    second = trial.start()
    overlapped = not first.ended()
    if trial.random.random() < 0.3:
        trial.await_call(trial.some_call(), first)
        trial.stop(first, signal.SIGKILL)
    first.wait()
    trial.finish(second)
    return overlapped


def _model_changes(trial):
    """The sound model is replaced by the unsound one, before it has answered every call."""
    total = min(trial.baseline(sound).calls.total() for sound in (True, False))
    change = trial.random.choice([total // 2, trial.random.randrange(1, total)])
    trial.change_model(at=change)
    for _ in range(2):
        trial.stops += 1
        trial.finish(trial.start())
    if trial.workload.keeps_its_model:
        trial.serve(sound=True)
    return trial.asked > change


FAULTS = {
    "429": _server_fault([Fail(429, "slow down", retry_after=0)], most_calls=6),
    "5xx": _server_fault([Fail(500), Fail(502), Fail(503), Raw(b"<html>Gateway</html>", 504)]),
    "reset": _server_fault([Break.RESET]),
    "stall": _server_fault([Break.HANG], most_calls=8),
    "half a reply": _server_fault([Break.HALF, Raw(b'{"model": "ju')]),
    "model changes": _model_changes,
    "kill -9": _stopped_by(signal.SIGKILL),
    "Ctrl-C": _stopped_by(signal.SIGINT),
    "file-size limit": _file_size_limit,
    "full disk": _full_disk,
    "torn line": _torn_line,
    "two at once": _two_at_once,
}
