"""The faults to plant: built in, from the pack's code, or given as objects."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from voirdire.errors import InputError, suggest
from voirdire.models.pack_code import PackCode
from voirdire.seeding import facts, meaning
from voirdire.seeding.faults import Fault, Rewrite

RULES: Sequence[Fault] = (
    facts.changed_number,
    facts.changed_date,
    facts.changed_name,
    meaning.negation,
    meaning.dropped_qualifier,
    meaning.widened_scope,
    facts.swapped_evidence,
)
REWRITES = (
    Rewrite("added_detail", "Add one plausible, specific detail that the evidence doesn't give."),
    Rewrite("invented_cause", "Make it assert a cause or a motive that the evidence doesn't give."),
    Rewrite("swapped_roles", "Keep the same names, and swap who did what, or to whom."),
    Rewrite("overstatement", "Make it claim clearly more than the evidence shows."),
)
_OWN = "python:"

Wanted = str | Fault | Rewrite


def name_of(fault: Fault | Rewrite) -> str:
    if isinstance(fault, Rewrite):
        return fault.name
    return str(getattr(fault, "__name__", type(fault).__name__))


@contextmanager
def open_faults(
    wanted: Sequence[Wanted], pack: Path, has_model: bool
) -> Iterator[dict[str, Fault | Rewrite]]:
    """The faults by name. With none wanted, every built-in one that can be planted."""
    built_in: list[Fault | Rewrite] = [*RULES, *REWRITES]
    known = {name_of(fault): [fault] for fault in built_in}
    known |= {"rules": [*RULES], "rewrites": [*REWRITES]}
    found: dict[str, Fault | Rewrite] = {}
    with ExitStack() as stack:
        for entry in wanted or (["rules", "rewrites"] if has_model else ["rules"]):
            if not isinstance(entry, str):
                faults = [entry]
            elif entry.startswith(_OWN):
                faults = [_own_fault(entry, pack, stack)]
            elif not (faults := known.get(entry.strip().lower().replace("-", "_"), [])):
                raise InputError(f"unknown fault {entry!r}; {suggest(entry, list(known))}")
            for fault in faults:
                if found.setdefault(name_of(fault), fault) != fault:
                    raise InputError(f"two faults are called {name_of(fault)}; rename one")
        rewrites = [name for name, fault in found.items() if isinstance(fault, Rewrite)]
        if rewrites and not has_model:
            raise InputError(
                f"the fault {rewrites[0]} is written by a model; name one with --model"
            )
        if has_model and not rewrites:
            raise InputError("none of these faults uses the model; add `rewrites`, or drop --model")
        yield found


def _own_fault(entry: str, pack: Path, stack: ExitStack) -> Fault | Rewrite:
    module, _, name = entry.removeprefix(_OWN).partition(":")
    if not all(map(str.isidentifier, [*module.split("."), name])):
        raise InputError(f"the fault {entry!r} must read python:MODULE:NAME")
    code = PackCode(module, pack)
    stack.callback(code.unload)
    try:
        fault: Fault | Rewrite | None = getattr(code.load(), name, None)
    except Exception as error:
        raise InputError(f"importing {module} raised {code.public_names(repr(error))}") from None
    if not (callable(fault) or isinstance(fault, Rewrite)):
        raise InputError(f"{module} has no function or Rewrite called {name}")
    return fault
