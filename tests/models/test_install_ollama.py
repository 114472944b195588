"""The script that installs Ollama for the tests never fails the build."""

import shutil
import subprocess
import sys

import pytest

from scripts import install_ollama


@pytest.mark.parametrize(("installer", "reason"), [(None, "on PATH"), ("conda", "exit status 1")])
def test_it_says_why_it_cannot_install(tmp_path, installer, reason):
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(install_ollama.__file__, tmp_path / "scripts")
    if installer:
        (tmp_path / installer).write_text("#!/bin/sh\nexit 1")
        (tmp_path / installer).chmod(0o755)
    said = subprocess.check_output([sys.executable, script], env={"PATH": str(tmp_path)}, text=True)
    assert "will be skipped" in said
    assert reason in said
