"""The assessor gym: tune a scoring prompt against expected ranges."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.engine.progress import Progress
from voirdire.errors import InputError
from voirdire.gym import assessment
from voirdire.gym.agreement import cross_model_report
from voirdire.gym.folder import Gym
from voirdire.gym.harvest import Harvested, harvest_entry
from voirdire.gym.records import CrossModelReport, GymHistory, GymReport
from voirdire.gym.results import Results, Run
from voirdire.gym.running import prepare, score_corpus
from voirdire.gym.scaffold import PEOPLE, start_gym
from voirdire.gym.sheets import Markbook
from voirdire.models.routes import takes_fields

Names = str | Sequence[str] | None
LISTED = 100


def gym_init(
    name: str = PEOPLE,
    *,
    pack: Path | str = ".",
    dimensions: Sequence[str] = (),
    scale: tuple[float, float] | str | None = None,
    model: str | None = None,
    empty: bool = False,
) -> Path:
    """Start a gym in `<pack>/gyms/<name>`, and return that folder.

    By default it is a copy of the bundled `people` gym. Another name, `dimensions`, a `scale` or
    `empty` gives one with no entries and a starting prompt for each dimension.
    """
    names = [dimensions] if isinstance(dimensions, str) else dimensions
    root = Path(pack).expanduser()
    return start_gym(root, name, empty=empty, dimensions=names, scale=scale, model=model)


async def gym_run_async(
    assessor: Names = None,
    *,
    pack: Path | str = ".",
    gym: str | None = None,
    model: str | None = None,
    runs: int = 1,
    blind: bool = False,
    fresh: bool = False,
    concurrency: int | None = None,
    max_calls: int | None = None,
    listed: int = LISTED,
    progress: bool | Progress = True,
) -> GymReport:
    """Score the corpus and report on it. Only what has changed since the last run is asked.

    Args:
        assessor: One or several; by default all.
        pack: The folder that holds `gyms/`.
        gym: Which gym, if the pack has several.
        model: A model string or an alias, in place of the gym's own. Functions don't use it.
        runs: Score each entry this many times, to measure the assessor's stability.
        blind: Score again with names withheld, to measure what the name alone does.
        fresh: Ask everything anew.
        concurrency: The most calls in flight.
        max_calls: Stop after this many requests, and report on what is finished.
        listed: The most misses and moves to list for each dimension.
        progress: Whether to show progress on standard error, or where to send it.

    Raises:
        InputError: For a bad setting, prompt or entry, before any call is made.
        ModelError: If the model can't be reached.
    """
    found = Gym(pack, gym)
    names, results = found.assessors(assessor), Results(found.folder)
    notes = _functions_note(found, names, "so --model doesn't apply") if model else []
    given = {"runs": runs, "concurrency": concurrency}
    sessions = prepare(found, [(n, found.profile(n, model, given)) for n in names], blind=blind)
    with start_job(found.pack, max_calls=max_calls, fresh=fresh, progress=progress) as job:
        done = []
        for session in sessions:
            calls = job.budget.calls
            done.append(await score_corpus(session, results, job))
            if done[-1] and job.budget.calls == calls and takes_fields(session.profile.model):
                notes.append(
                    f"{session.assessor} wasn't called, as its module is unchanged. If you edited "
                    "a file that it reads or imports, these scores are old: pass --fresh."
                )
        notes += [
            f"No entry has a range for {one.assessor}." for one in sessions if not one.entries
        ]
        notes += _budget_note(job.budget.exhausted)
        book = Markbook(found, results)
        finished = [run for run in done if run]
        assessed = assessment.assess(book, finished, notes, None, listed).model_copy(
            update={"calls": job.budget.calls, "complete": not job.budget.exhausted}
        )
        if not finished:
            return assessed
        # Imported here so that `gym_report`, which writes no page, starts sooner.
        from voirdire.api.reports import write_page
        from voirdire.report.html.gym import gym_page

        page = write_page(gym_page(assessed, book, finished, sessions), results.folder / "run")
        return assessed.model_copy(update={"report": page})


gym_run = blocking(gym_run_async)


def gym_report(
    assessor: Names = None,
    *,
    pack: Path | str = ".",
    gym: str | None = None,
    model: str | None = None,
    against: int | None = None,
    listed: int = LISTED,
) -> GymReport:
    """Report on each assessor's latest results against today's ranges, with no model call.

    `model` picks the latest results on that model, and `against` a version from `gym_history` to
    compare with in place of the previous one.
    """
    found = Gym(pack, gym)
    book = Markbook(found, Results(found.folder))
    latest = {name: assessment.latest_run(book, name, model) for name in found.assessors(assessor)}
    on_model = f" on {model}" if model else ""
    waiting = [name for name, run in latest.items() if not run]
    absent = f"There are no results{on_model} yet for {', '.join(waiting)}; run `voirdire gym run`."
    if len(waiting) == len(latest):
        raise InputError(absent)
    runs = [run for run in latest.values() if run]
    return assessment.assess(book, runs, [absent] if waiting else [], against, listed)


def gym_history(
    assessor: Names = None, *, pack: Path | str = ".", gym: str | None = None
) -> GymHistory:
    """Every version of each assessor, with its prompt and its figures against today's ranges."""
    found = Gym(pack, gym)
    return assessment.history(Markbook(found, Results(found.folder)), found.assessors(assessor))


async def gym_cross_model_async(
    models: str | Sequence[str],
    assessor: Names = None,
    *,
    pack: Path | str = ".",
    gym: str | None = None,
    fresh: bool = False,
    concurrency: int | None = None,
    max_calls: int | None = None,
    progress: bool | Progress = True,
) -> CrossModelReport:
    """Run what is missing on two or more models, and measure how far each pair agrees.

    `models` are model strings or aliases, in a list or separated by commas. The other arguments
    are those of `gym_run`.
    """
    found = Gym(pack, gym)
    names, results = found.assessors(assessor), Results(found.folder)
    notes = _functions_note(found, names, "and is left out, as no model is chosen for it")
    prompts = [name for name in names if not found.settings.assessors[name].function]
    if not prompts:
        raise InputError(f"cross-model compares models on a prompt. {' '.join(notes)}")
    given = {"concurrency": concurrency}
    sessions = {
        model: prepare(found, [(name, found.profile(name, model, given)) for name in prompts])
        for model in _distinct_models(found, models)
    }
    runs: dict[str, list[Run]] = {}
    with start_job(found.pack, max_calls=max_calls, fresh=fresh, progress=progress) as job:
        for model, own in sessions.items():
            done = [await score_corpus(one, results, job, for_agreement=True) for one in own]
            runs[model] = [run for run in done if run]
        notes += _budget_note(job.budget.exhausted)
        agreement = cross_model_report(Markbook(found, results), runs, notes, job.budget)
        from voirdire.api.reports import write_page
        from voirdire.report.html.gym import cross_model_page

        page = write_page(cross_model_page(agreement), results.folder / "cross-model")
        return agreement.model_copy(update={"report": page})


gym_cross_model = blocking(gym_cross_model_async)


async def gym_harvest_async(
    slug: str,
    expected: Mapping[str, tuple[float, float] | str | float],
    *,
    pack: Path | str = ".",
    gym: str | None = None,
    data_dir: Path | str | None = None,
    research: Path | str | None = None,
    name: str | None = None,
    replace: bool = False,
) -> Harvested:
    """Add `<data_dir>/<slug>/enrichment.json` and its research to the corpus as one entry.

    Args:
        slug: The folder's name, which becomes the entry's id.
        expected: A dimension, or an unambiguous prefix of one → a range, as `(7, 9)` or `"7-9"`.
        pack: The folder that holds `gyms/`.
        gym: Which gym, if the pack has several.
        data_dir: By default the gym's `data_dir`.
        research: By default `research.json` beside the enrichment.
        name: By default the name in the files, or else the slug's words.
        replace: Whether an entry with this id may be replaced.

    Raises:
        InputError: For a bad range, dimension or file. The corpus is left as it was.
    """
    return await harvest_entry(
        Gym(pack, gym),
        slug,
        expected,
        data_dir=Path(data_dir).expanduser() if data_dir else None,
        research=Path(research).expanduser() if research else None,
        name=name,
        replace=replace,
    )


gym_harvest = blocking(gym_harvest_async)


def _distinct_models(gym: Gym, models: str | Sequence[str]) -> list[str]:
    given = models.split(",") if isinstance(models, str) else models
    names = [name.strip() for name in given if name.strip()]
    if len(names) < 2:
        raise InputError("name two or more models, as --models sonnet,haiku")
    settings = [gym.settings.model_settings(name) for name in names]
    for position, name in enumerate(names):
        if (first := settings.index(settings[position])) < position:
            raise InputError(f"{names[first]} and {name} are the same model; name it once")
    return names


def _functions_note(gym: Gym, assessors: Sequence[str], consequence: str) -> list[str]:
    functions = (name for name in assessors if gym.settings.assessors[name].function)
    return [f"{name} is a Python function, {consequence}." for name in functions]


def _budget_note(exhausted: bool) -> list[str]:
    return ["--max-calls ended this run early; run it again to go on."] if exhausted else []
