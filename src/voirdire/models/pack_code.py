"""A judge's Python source: found without running it, and run exactly as it was hashed."""

import ast
import builtins
import importlib.util
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from voirdire.errors import InputError
from voirdire.files.storage import digest


@dataclass(frozen=True)
class _Source:
    path: Path
    """The file or, for a package without `__init__.py`, the folder."""
    text: str
    folder: Path | None
    """Where a package's modules are."""


class PackCode:
    """A module and the pack's modules that it imports, read once.

    They run from that reading, under a package name of their own. So `sys.modules`, `sys.path`
    and bytecode caches can't hand back another pack's module, or this one's before an edit.
    """

    def __init__(self, module: str, pack: Path) -> None:
        self._module = module
        self._pack = pack.resolve()
        self._package = f"_voirdire_pack_{uuid.uuid4().hex}"
        self._sources: dict[str, _Source] = {}
        self._builtins = {**vars(builtins), "__import__": self._import}
        self._gather(module)
        if module not in self._sources:
            file = self._pack / f"{module.replace('.', '/')}.py"
            raise InputError(f"there is no module {module} for the judge; expected {file}")

    def digest(self) -> str:
        return digest({name: source.text for name, source in self._sources.items()})

    def load(self) -> ModuleType:
        """Run the module."""
        root = ModuleSpec(self._package, None, is_package=True)
        sys.modules[self._package] = importlib.util.module_from_spec(root)
        sys.meta_path.insert(0, self)
        return import_module(f"{self._package}.{self._module}")

    def unload(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        for name in [name for name in list(sys.modules) if name.startswith(self._package)]:
            del sys.modules[name]

    def public_names(self, message: str) -> str:
        """A message with modules called what the user calls them."""
        return message.replace(f"{self._package}.", "")

    def _gather(self, module: str) -> None:
        wanted, seen = [module], set()
        while wanted:
            parts = wanted.pop().split(".")
            for name in (".".join(parts[: end + 1]) for end in range(len(parts))):
                if name not in seen and (source := self._find(name)):
                    self._sources[name] = source
                    wanted += _imports(name, source)
                seen.add(name)

    def _find(self, name: str) -> _Source | None:
        parent, _, last = name.rpartition(".")
        if parent:
            folder = self._sources[parent].folder if parent in self._sources else None
            return _read(folder / last) if folder else None
        if name in sys.builtin_module_names or name == "voirdire":
            return None
        in_pack = _read(self._pack / name)
        if in_pack and in_pack.path != in_pack.folder:
            return in_pack
        # As in Python, a bare folder such as `datasets` doesn't hide an installed package.
        installed = _installed_at(name)
        if installed is None or (in_pack and installed.is_dir() and not _is_package(installed)):
            return in_pack
        if name == self._module.partition(".")[0] or self._is_in_pack(installed):
            return _read(installed.with_suffix("") if installed.suffix == ".py" else installed)
        return None

    def _is_in_pack(self, path: Path) -> bool:
        libraries = [Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)]
        return (
            path.is_relative_to(self._pack)
            and not {"site-packages", "dist-packages"} & set(path.parts)
            and not any(
                path.is_relative_to(folder) and folder.is_relative_to(self._pack)
                for folder in libraries
            )
        )

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level == 0 and top in self._sources:
            module = builtins.__import__(f"{self._package}.{name}", globals, locals, fromlist)
            return module if fromlist else sys.modules[f"{self._package}.{top}"]
        if level == 0 and top not in sys.modules and self._find(top):
            raise ImportError(
                f"{top} is in the pack but is found only as the judge runs, so no receipt could "
                "name its code; import it by its dotted path from the pack's folder"
            )
        return builtins.__import__(name, globals, locals, fromlist, level)

    # The finder and loader protocols of importlib.

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != self._package or not (source := self._sources.get(module)):
            return None
        spec = ModuleSpec(name, self, origin=str(source.path))  # type: ignore[arg-type]
        spec.has_location = source.path != source.folder
        spec.submodule_search_locations = [str(source.folder)] if source.folder else None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self._sources[module.__name__.partition(".")[2]]
        vars(module)["__builtins__"] = self._builtins
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _read(stem: Path) -> _Source | None:
    for path, folder in (stem / "__init__.py", stem), (stem.with_name(f"{stem.name}.py"), None):
        if path.is_file():
            try:
                return _Source(path, importlib.util.decode_source(path.read_bytes()), folder)
            except (OSError, SyntaxError, UnicodeError) as error:
                raise InputError(f"can't read {path}: {error}") from None
    return _Source(stem, "", stem) if stem.is_dir() else None


def _installed_at(top_level_name: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(top_level_name)
    except (ImportError, ValueError):
        return None
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(place).absolute() if place else None


def _imports(name: str, source: _Source) -> Iterator[str]:
    """Every name that a module may import, in its functions too."""
    try:
        tree = ast.parse(source.text)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{source.path} isn't valid Python: {error}") from None
    package = name.split(".") if source.folder else name.split(".")[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) + 1 - node.level] if node.level else []
            base = [*above, node.module] if node.module else above
            yield from (".".join([*base, alias.name]) for alias in node.names)
        elif source.folder and isinstance(node, ast.Assign) and "__all__" in ast.dump(node):
            listed = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
            yield from (f"{name}.{part}" for part in map(str, listed) if part.isidentifier())
