"""The script that installs Chromium changes only a CI machine, and never fails the build."""

import os
import subprocess
import sys

import pytest

from scripts import install_chromium


@pytest.mark.parametrize("ci", ["", "true"])
def test_it_says_why_it_cannot_install(tmp_path, ci):
    (tmp_path / "apt-get").write_text("#!/bin/sh\nexit 1")
    (tmp_path / "apt-get").chmod(0o755)
    said = subprocess.check_output(
        [sys.executable, install_chromium.__file__],
        env={"PATH": str(tmp_path), "CI": ci},
        text=True,
    )
    assert "will be skipped" in said
    assert ("exit status 1" in said) == (bool(ci) and os.geteuid() == 0)
