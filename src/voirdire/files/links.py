"""A pack may be someone else's, and a link in it could lead a write anywhere."""

from pathlib import Path

from voirdire.errors import InputError


def lies_within(path: Path, root: Path) -> bool:
    """Whether the path is under `root` once every link is followed."""
    return real_path(path).is_relative_to(real_path(root))


def real_path(path: Path) -> Path:
    try:
        return path.resolve()
    except RuntimeError:  # before Python 3.13
        raise InputError(f"{path} is a loop of links; delete it") from None


def refuse_links_out(root: Path, *written: Path | str) -> None:
    """Check the files and folders that a command may write, given relative to `root`."""
    waiting, seen = [root / name for name in written], set()
    while waiting:
        if not lies_within(path := waiting.pop(), root):
            raise InputError(
                f"{path} is a link out of {root}, to {real_path(path)}. voirdire writes through "
                "no such link; put the real file or folder in its place"
            )
        if path.is_dir() and (real := real_path(path)) not in seen:
            seen.add(real)
            waiting += (inner for inner in path.iterdir() if inner.is_symlink() or inner.is_dir())
