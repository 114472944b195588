"""The real command line in a process of its own, forked from one that has done the imports."""

import json
import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.support.warm"])


class Forked:
    """Runs commands in turn, with `--json`, until one ends in an error."""

    def __init__(self, commands, *, limits=None, prepare=None):
        """`limits` maps a `resource` constant to its cap; `prepare` is called in the child."""
        self._results, sender = _context.Pipe(duplex=False)
        words = [[str(word) for word in command] for command in commands]
        self.process = _context.Process(target=_run, args=(words, limits or {}, prepare, sender))
        self.process.start()
        sender.close()
        self.code = self.output = None
        self.message = ""

    def ended(self, seconds=0):
        return self._results.poll(seconds)

    def signal(self, number):
        """Returns whether the command was still running."""
        if running := not self.ended():
            os.kill(self.process.pid, number)
        return running

    def wait(self, seconds=120):
        """`code` is negative after a signal. A crash is raised."""
        if not self.ended(seconds):
            self.process.kill()
            raise AssertionError(f"the command hung for {seconds} s")
        try:
            self.code, stdout, self.message = self._results.recv()
        except (EOFError, OSError):
            stdout = ""
        self.process.join()
        if self.code is None:
            self.code = self.process.exitcode
        assert self.code != "crash", self.message
        self.output = json.loads(stdout) if stdout.startswith("{") else None
        return self


def _run(commands, limits, prepare, sender):
    import traceback

    from click.testing import CliRunner

    from voirdire.cli.main import main

    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    for kind, cap in limits.items():
        resource.setrlimit(kind, (cap, cap))
    if prepare:
        prepare()
    for words in commands:
        result = CliRunner().invoke(main, [*words, "--json"])
        if result.exception and not isinstance(result.exception, SystemExit):
            return sender.send(("crash", "", "".join(traceback.format_exception(result.exception))))
        if result.exit_code not in (0, 1, 3) or not result.stdout:
            break
    return sender.send((result.exit_code, result.stdout, result.stderr))
