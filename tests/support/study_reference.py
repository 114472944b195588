"""The study's methods in plain Python, written for clarity. Tests and benchmarks compare to it."""

import math
from collections import Counter
from itertools import groupby
from random import Random


def collapse(text):
    return " ".join(text.split())


def shingles(text):
    if len(text) < 5:
        return {text} if text else set()
    return {text[start : start + 5] for start in range(len(text) - 4)}


def pair_shingles(row):
    return shingles(collapse(row.before + " " + row.after))


def jaccard(first, second):
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if first or second else 0.0


def leaking(targets, pool, threshold):
    pooled = [pair_shingles(row) for row in pool]
    sets = ((target, pair_shingles(target)) for target in targets)
    return [t for t, own in sets if any(jaccard(own, other) >= threshold for other in pooled)]


def dedup(rows, threshold=0.8):
    rows = sorted(rows, key=lambda row: (row.created, row.id))
    sets = {row: pair_shingles(row) for row in rows}
    distinct, seen = [], set()
    for row in rows:
        if (sides := (collapse(row.before), collapse(row.after))) not in seen:
            seen.add(sides)
            distinct.append(row)
    apart = []
    for row in distinct:
        if all(jaccard(sets[row], sets[kept]) < threshold for kept in apart):
            apart.append(row)
    holders = Counter(shingle for row in apart for shingle in sets[row])
    most = max(5, math.ceil(0.1 * len(apart)))
    plain = [r for r in apart if sum(holders[s] > most for s in sets[r]) / len(sets[r]) < 0.5]
    kept = []
    for row in plain:
        if all(row.id != other.id for other in kept):
            kept.append(row)
    sizes = [len(stage) for stage in (rows, distinct, apart, plain, kept)]
    return kept, [sizes[stage] - sizes[stage + 1] for stage in range(4)]


def window(rows, start, end):
    changes = {}
    for row in rows:
        changes.setdefault(row.change_id, []).append(row)
    inside = [c for c in changes.values() if start <= min(r.created for r in c).date() < end]
    return [row for change in inside for row in change]


def partition(train, seed):
    counts = Counter(row.project for row in train)
    names = sorted(counts)
    Random(seed).shuffle(names)
    a, b = [], []
    for name in names:
        (a if sum(counts[p] for p in a) <= sum(counts[p] for p in b) else b).append(name)
    return a, b


def file_type_distance(first, second):
    def shares(rows):
        names = [row.path.split("/")[-1] for row in rows]
        kinds = [name[name.rindex(".") :].lower() if "." in name[1:] else name for name in names]
        return Counter({kind: count / len(rows) for kind, count in Counter(kinds).items()})

    p, q = shares(first), shares(second)
    return sum(abs(p[kind] - q[kind]) for kind in {*p, *q}) / 2


def pool(train, half_name, size):
    rows = list(train)
    Random(f"equalize/0/{half_name}").shuffle(rows)
    return rows[:size]


def tokens(text):
    spaced = "".join(
        " " + c if "A" <= c <= "Z" and ("a" <= before <= "z" or "0" <= before <= "9") else c
        for before, c in zip(" " + text, text, strict=False)
    )
    runs = groupby(spaced.lower(), lambda c: "digit" if c.isdecimal() else c.isalnum())
    return ["".join(run) for kind, run in runs if kind]


def bm25_scores(documents, queries):
    """For each tokenized query, the score of each tokenized document."""
    counts = [Counter(document) for document in documents]
    holders = Counter(term for count in counts for term in count)
    n, mean = len(documents), sum(map(len, documents)) / len(documents)
    for query in queries:
        terms, scores = sorted(Counter(query).items()), []
        for document, count in zip(documents, counts, strict=True):
            score = 0.0
            for term, repeats in terms:
                if tf := count.get(term):
                    idf = math.log(1 + (n - holders[term] + 0.5) / (holders[term] + 0.5))
                    norm = tf + 1.2 * (1 - 0.75 + 0.75 * len(document) / mean)
                    score += repeats * (idf * tf * (1.2 + 1) / norm)
            scores.append(score)
        yield scores


def nearest(pool, targets, k):
    def text(row):
        return tokens("\n".join([*row.comments, row.before]))

    return [
        [pool[i] for i in sorted(range(len(pool)), key=lambda i: -scores[i])[:k]]
        for scores in bm25_scores([text(row) for row in pool], [text(row) for row in targets])
    ]


def crossed(runs, draws, seed=7):
    """The estimate and the draws. A run is a list of (id, change, half, difference)."""
    changes = sorted({change for _, change, _, _ in runs[0]})
    tables = []
    for run in runs:
        table = {}
        for _, change, half, difference in run:
            _, total, size = table.get(change, (half, 0, 0))
            table[change] = (half, total + difference, size + 1)
        tables.append([table[change] for change in changes])

    def value(table, weights):
        totals, sizes = [0, 0], [0, 0]
        for (half, total, size), weight in zip(table, weights, strict=True):
            totals[half] += weight * total
            sizes[half] += weight * size
        return (totals[0] / sizes[0] + totals[1] / sizes[1]) / 2 if all(sizes) else None

    random, found = Random(seed), []
    while len(found) < draws:
        picked = [random.randrange(len(runs)) for _ in runs]
        weights = [0] * len(changes)
        for _ in changes:
            weights[random.randrange(len(changes))] += 1
        values = {run: value(tables[run], weights) for run in set(picked)}
        if None not in values.values():
            found.append(sum(values[run] for run in picked) / len(runs))
    return sum(value(table, [1] * len(changes)) for table in tables) / len(runs), found
