"""Build .venv with voirdire and all its extras. Without a GPU, torch is the CPU build."""

import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
CPU_TORCH = "torch==2.13.0+cpu"


def succeeds(*command: object) -> bool:
    return subprocess.run([str(word) for word in command], capture_output=True).returncode == 0


def install_cpu_torch() -> None:
    """On Linux the default build brings gigabytes of CUDA libraries."""
    if platform.system() != "Linux" or succeeds(PYTHON, "-m", "pip", "show", "torch"):
        return
    if shutil.which("nvidia-smi") and succeeds("nvidia-smi", "-L"):
        return
    print("No GPU found: installing the CPU build of torch.", flush=True)
    if succeeds(PYTHON, "-m", "pip", "install", CPU_TORCH):
        return
    # pip's own sources don't have it, and uv knows where PyTorch publishes it.
    with_uv = (PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, "--torch-backend=cpu")
    if not (succeeds(PYTHON, "-m", "pip", "install", "uv") and succeeds(*with_uv, "torch")):
        print("No CPU build could be had, so the default one will be installed.", flush=True)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("voirdire needs Python 3.11 or later: make PYTHON=python3.11 ...")
    if not (PYTHON.exists() and succeeds(PYTHON, "-m", "pip", "--version")):
        venv.create(ROOT / ".venv", with_pip=True, symlinks=sys.platform != "win32")
    install_cpu_torch()
    print("Installing voirdire into .venv.", flush=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[dev]"]
    failed = subprocess.run(install).returncode
    succeeds(PYTHON, "-m", "compileall", ROOT / "src")  # pip compiles all but an editable package
    sys.exit(failed)


if __name__ == "__main__":
    main()
