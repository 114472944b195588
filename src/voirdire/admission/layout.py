"""Which items count, which of them stand or fall together, and in what order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

from voirdire.admission.receipt import Split
from voirdire.errors import InputError
from voirdire.files.storage import digest
from voirdire.judges.cases import Case
from voirdire.judges.judge import Judge
from voirdire.suites.items import Item, Suite

TELLING_CHARACTERS = 20
"""One field this long, found in the prompt, gives its item away."""
_WORDS = re.compile(r"\w+")


@dataclass(frozen=True)
class Layout:
    items: Sequence[Item]
    cases: Sequence[Case]
    """One for each item, not yet judged."""
    excluded: Sequence[str]
    repeats: int
    """Items that the judge can't tell from an earlier one."""


def lay_out(suite: Suite, judge: Judge, split: Split, holdout: float | None) -> Layout:
    """Check that every item can be shown, and put whole groups in a seeded random order.

    The order and the split hang on hashes of group names, so adding or moving rows changes
    neither for the rows that were there.
    """
    group_of, repeats = _groups(suite, judge)
    excluded = set(_in_prompt(suite.items, judge))
    items = [item for item in suite.items if item.id not in excluded]
    if holdout is not None:
        held = {group for group in set(group_of.values()) if is_held_out(group, holdout)}
        items = [item for item in items if (group_of[item.id] in held) == (split == "holdout")]
    if not items:
        raise InputError(
            f"{suite.path}: no item is left to judge"
            + (f" in the {split} split" if holdout else "; all appear in the judge's own prompt")
        )
    place = {group: _draw("order", group) for group in set(group_of.values())}
    items.sort(key=lambda item: (place[group_of[item.id]], group_of[item.id]))
    cases = [Case(item.id, item.expected, group_of[item.id], item.category) for item in items]
    return Layout(items, cases, sorted(excluded), repeats)


def declared_group(item: Item) -> str:
    return item.group or f"#{item.id}"


def is_held_out(group: str, holdout: float) -> bool:
    return _draw("split", group) < holdout


def _draw(purpose: str, group: str) -> float:
    return int(digest([purpose, group])[:13], 16) / 16**13


def _groups(suite: Suite, judge: Judge) -> tuple[dict[str, str], int]:
    """Each item's group. Items that look the same to the judge are one piece of evidence."""
    merged_into: dict[str, str] = {}

    def root(group: str) -> str:
        while group in merged_into:
            parent = merged_into[group]
            merged_into[group] = merged_into.get(parent, parent)
            group = parent
        return group

    declared = {item.id: declared_group(item) for item in suite.items}
    first_seen: dict[bytes | str, str] = {}
    problems = []
    for item in suite.items:
        try:
            look = _fingerprint(judge.shown(item.fields))
        except ValueError as error:
            problems.append(f"{item.where}: {error}")
            continue
        twin, own = root(first_seen.setdefault(look, declared[item.id])), root(declared[item.id])
        if twin != own:
            merged_into[max(twin, own)] = min(twin, own)
    if len(problems) == len(suite.items) > 1:
        columns = ", ".join(suite.items[0].fields)
        raise InputError(f"{suite.path}: {problems[0]}, as on every row. Its fields: {columns}")
    if problems:
        raise InputError.listing(suite.path, problems)
    return {key: root(group) for key, group in declared.items()}, len(declared) - len(first_seen)


def _fingerprint(shown: object) -> bytes | str:
    """Most judges see one text, which is hashed in a fraction of the time that its JSON takes."""
    match shown:
        case [str(text)]:
            return sha256(text.encode(errors="surrogatepass")).digest()
    return digest(shown)


def _in_prompt(items: Sequence[Item], judge: Judge) -> Iterator[str]:
    """Ids of items that the prompt quotes, as a few-shot example would."""
    prompt = _words(" ".join(text for text in judge.prompts.values() if isinstance(text, str)))
    vocabulary = set(prompt.split())

    def quoted(value: object) -> bool:
        text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
        # The first word rules most out, and the opening nearly all, at little cost.
        start = text[:60].casefold()
        first, space, _ = start.partition(" ")
        if space and first.isalnum() and first not in vocabulary:
            return False
        return vocabulary.issuperset(_WORDS.findall(start)[:-1]) and _words(text) in prompt

    found = {
        item.id: [(name, str(item.fields[name])) for name in names]
        for item in items
        if (names := [n for n in judge.fields if (held := item.fields.get(n)) and quoted(held)])
    }
    # Text that many items share, such as a task or a rubric, says nothing of any one of them.
    sharers = Counter(pair for pairs in found.values() for pair in pairs)
    for item_id, pairs in found.items():
        own = [text for name, text in pairs if sharers[name, text] <= max(3, len(items) // 10)]
        whole = len(pairs) == len(judge.fields) and sum(len(text.split()) for text in own) > 1
        if whole or any(len(text) >= TELLING_CHARACTERS for text in own):
            yield item_id


def _words(text: str) -> str:
    return f" {' '.join(_WORDS.findall(text.casefold()))} "
