"""The `voirdire` command."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from voirdire.api.collector import collecting_seldom
from voirdire.errors import VoirdireError
from voirdire.version import __version__

# Each is the attribute `command` of the module in this package that has its name.
COMMANDS = (
    "demo",
    "init",
    "calibrate",
    "receipt",
    "verify",
    "review",
    "review-promote",
    "audit",
    "view",
    "compare",
    "seed",
    "probe",
    "gym",
    "study",
)
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        found: click.Command = import_module(f"voirdire.cli.{cmd_name.replace('-', '_')}").command
        return found

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with collecting_seldom():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except VoirdireError as error:
            _stop(str(error), error.exit_code)
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            _stop(f"{error.strerror or error}{where}. Finished calls are kept.", EXIT_ERROR)
        except MemoryError:
            _stop("out of memory. Finished calls are kept; use a smaller file.", EXIT_ERROR)
        except KeyboardInterrupt:
            _stop("interrupted. Finished calls are kept; run it again to resume.", EXIT_INTERRUPTED)


def _stop(message: str, code: int) -> None:
    from voirdire.report.safety import printable

    click.echo(f"voirdire: {printable(message)}", err=True)
    sys.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="voirdire")
def main() -> None:
    """Examine an LLM judge on known answers before anyone trusts it."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe can't spell all text
