"""Fetch the pinned packages and tools with pip, once."""

import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

PEERS = ("oboros==0.8.3", "import-linter==2.18", "ruff==0.17.8")


def peer_scripts(cache: Path) -> Path:
    """The `bin` folder of an environment that holds the other tools."""
    folder = cache / "_".join(PEERS).replace("==", "-")
    ready = folder / "ready"
    if not ready.exists():
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        _pip(str(folder / "bin" / "python"), "install", *PEERS)
        ready.touch()
    return folder / "bin"


def unpacked(cache: Path, requirement: str, python: str) -> Path:
    """A folder with one wheel's modules. None of them is installed or run."""
    folder = cache / requirement.replace("==", "-")
    if folder.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={scratch}"]
        _pip(sys.executable, "download", *options, requirement)
        tree = Path(scratch, "tree")
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for name in wheel.namelist():
                if name.endswith((".py", ".pyi", ".so", ".pyd")):
                    wheel.extract(name, tree)
        tree.rename(folder)
    return folder


def _pip(python: str, *arguments: str) -> None:
    print("pip", *arguments, file=sys.stderr)
    done = subprocess.run([python, "-m", "pip", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"pip failed:\n{done.stderr}")
