"""Install a CPU build of Ollama in .tools/ for the tests, or say why they will skip it."""

import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = Path(__file__).resolve().parents[1] / ".tools" / "ollama"
INSTALLERS = ("micromamba", "mamba", "conda")
SECONDS_ALLOWED = 300
SKIPPED = "The tests that need a real Ollama will be skipped"


def find_ollama() -> str | None:
    return shutil.which("ollama", path=PREFIX / "bin") or shutil.which("ollama")


def install() -> str:
    """Try to install Ollama, and return what to tell the user."""
    if found := find_ollama():
        return f"The tests will use {found}."
    installer = next(filter(None, map(shutil.which, INSTALLERS)), None)
    if installer is None:
        return f"{SKIPPED}: none of ollama, {', '.join(INSTALLERS)} is on PATH."
    shutil.rmtree(PREFIX, ignore_errors=True)  # what an interrupted attempt left
    command = [installer, "create", "--yes", "--quiet", "--prefix", str(PREFIX)]
    command += ["--override-channels", "--channel", "conda-forge", "ollama=*=cpu*"]
    try:
        subprocess.run(command, check=True, timeout=SECONDS_ALLOWED, stdout=sys.stderr)
    except (OSError, subprocess.SubprocessError) as error:
        shutil.rmtree(PREFIX, ignore_errors=True)
        return f"{SKIPPED}: {error}"
    return f"Installed Ollama in {PREFIX}."


if __name__ == "__main__":
    print(install())
