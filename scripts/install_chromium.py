"""Install Debian's Chromium for the tests in CI, or say how to get a browser."""

import os
import shutil
import subprocess
import sys

NAMES = ("chromium", "chromium-browser", "google-chrome")
SECONDS_ALLOWED = 300
SKIPPED = "The tests that need a browser will be skipped"


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, NAMES)), None)


def install() -> str:
    """Only a CI machine's system packages are ours to change. Returns what to tell the user."""
    if found := find_chromium():
        return f"The tests will use {found}."
    if not (os.environ.get("CI") and shutil.which("apt-get") and os.geteuid() == 0):
        return f"{SKIPPED}. To run them, put Chromium on PATH: sudo apt-get install chromium"
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    try:
        for step in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(
                ["apt-get", "-qq", *step],
                check=True,
                timeout=SECONDS_ALLOWED,
                stdout=sys.stderr,
                env=environment,
            )
    except (OSError, subprocess.SubprocessError) as error:
        return f"{SKIPPED}: {error}"
    return "Installed Chromium."


if __name__ == "__main__":
    print(install())
