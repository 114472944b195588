"""Install voirdire in a new environment outside the checkout, and run its main job there.

    python scripts/check_install.py [--git] [--python PYTHON]

By default it builds a wheel of the working tree; with --git, it installs the last commit by URL.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.support import gyms, research  # noqa: E402
from tests.support.server import FakeServer  # noqa: E402


def run(*command: object, code: int = 0) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != code or "Traceback" in done.stderr:
        sys.exit(f"{command} exited {done.returncode}, not {code}:\n{done.stdout}{done.stderr}")
    return done.stdout if code == 0 else done.stderr


def expect(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"failed: {what}")
    print(f"ok: {what}")


def install(python: str, *, from_git: bool) -> Path:
    """Returns the new environment's folder of commands."""
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    source = f"git+{ROOT.as_uri()}"
    if not from_git:
        run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        [source] = map(str, Path("dist").glob("*.whl"))
    run(python, "-m", "venv", "--without-pip", "env")
    commands = Path("env", "Scripts" if sys.platform == "win32" else "bin").absolute()
    run(*pip, "--python", commands / "python", "install", "--no-compile", source)
    return commands


def check(commands: Path, server: FakeServer) -> None:
    voirdire = commands / "voirdire"
    where = "import importlib.util as u, voirdire; print(voirdire.__file__, u.find_spec('torch'))"
    found = run(commands / "python", "-c", where).strip()
    expect(str(ROOT) not in found and found.endswith("None"), "it stands alone, with no torch")

    run(voirdire, "init")
    items = [json.loads(line) for line in Path("claims.jsonl").read_text("utf-8").splitlines()]
    answers = {item["claim"]: item["expected"] for item in items}
    server.script = lambda call: answers[call.prompt.rpartition("Claim: ")[2].strip()]
    result = json.loads(run(voirdire, "calibrate", "--profile", "support", "--json"))
    expect(result["status"] == "conditional_pass", "calibrate admits a sound judge")
    run(voirdire, "verify", "--profile", "support")
    page = Path(result["receipt"]).with_suffix(".html").read_text("utf-8")
    expect("d3js.org" in page and "<style" in page, "the HTML report holds its scripts and styles")

    server.script = research.flawless
    flags = ("--profile", "reviewer", "--model", "openai/judge", "--suite", "seeded-v1")
    result = json.loads(run(voirdire, "calibrate", *flags, "--two-pass", "--json"))
    expect((result["status"], result["items"]) == ("conditional_pass", 18), "seeded-v1 runs")

    server.script = gyms.assessor()
    run(voirdire, "gym", "init", "--model", "openai/judge")
    result = json.loads(run(voirdire, "gym", "run", "--assessor", "academic", "--json"))
    expect(result["dimensions"]["academic"]["range_accuracy"]["value"] == 1, "the gym runs")
    run(voirdire, "study", "init", "study", "--example", "--model", "openai/coder")

    message = run(voirdire, "calibrate", "--profile", "support", "--model", "local/a/b", code=2)
    expect("'local' extra" in message, "a local/ model names the extra to install")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--python", default=sys.executable)
    given = parser.parse_args()
    for name in ("PYTHONPATH", "OPENAI_API_KEY", "VOIRDIRE_KEYS"):
        os.environ.pop(name, None)
    with TemporaryDirectory() as folder, FakeServer() as server:
        os.chdir(folder)
        os.environ["OPENAI_BASE_URL"] = server.profile()["base_url"]
        try:
            check(install(given.python, from_git=given.git), server)
        finally:
            os.chdir(ROOT)


if __name__ == "__main__":
    main()
