"""Looks for a better wording of a rubric, and measures it on labels that the search did not see."""

from collections.abc import Iterable

from judgeaudit.advice import Option
from judgeaudit.api.arguments import check_labels
from judgeaudit.core.formatting import quoted
from judgeaudit.core.rubric import TOTAL, Criterion, Rubric, name_key
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.selecting import as_names, parse_where
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.access import Access
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.backends.client import ClientBackend
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.judging.cost import price_for
from judgeaudit.judging.job import Job
from judgeaudit.options.commands import TuneOptions
from judgeaudit.options.spec import takes
from judgeaudit.outputs.rubric_file import TUNED_RUBRIC, write_rubric
from judgeaudit.outputs.writer import Destination, check_distinct, text_destination
from judgeaudit.report.document import Document
from judgeaudit.report.documents.tune import tune_document
from judgeaudit.report.reportable import Reportable, Row, flat
from judgeaudit.stats.estimate import Confidence
from judgeaudit.tune.labelled_half import evidence_to_learn_from
from judgeaudit.tune.result import Tuning
from judgeaudit.tune.tuner import Tuner
from judgeaudit.tune.writer import GuidanceWriter


class TuneResult(Tuning, Reportable):
    """What `tune_rubric` returns. It stands for its run file wherever a function takes `run`.

    Attributes:
        rubric: The `Rubric` to use: with the new wording on each criterion where that helped, and otherwise as it was.
        criteria: For each: whether it `helped`; kappa `before` and `after` on the test half, and the paired `gain`,
            each an `Estimate`; the `finding` in words; the `worked_examples` (whose ids are `examples`) and `guidance`
            that the best new wording adds; and the `patterns` in the tune half's errors that the search went after.
        requests: Sent by this call, retries included.
        cost: Of all the replies that it used, in US dollars. None where the price is unknown.
        run: The run file's path.
        dry_run: After a dry run, the most `calls` that it could make, and their estimated tokens and `cost`.
        notes: What was left out or assumed.
    """

    def __fspath__(self) -> str:
        return self.run

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {"criteria": map(flat, self.criteria)}

    def _document(self, command: str | None) -> Document:
        return tune_document(self, command)


@takes(TuneOptions)
def tune_rubric(options: TuneOptions) -> TuneResult:
    """Look for a better wording of a rubric on one half of the labelled answers, and measure it on the other.

    It adds worked examples from the judge's errors and, with a `writer`, guidance. It never changes a question or a
    scale. Its candidates are kept in the run file, where none becomes current, so the same call resumes.

    Returns:
        A `TuneResult`, with the `rubric` to use. Each of its `criteria` has `helped`, `before`, `after` and `gain`.

    Raises:
        InputError: An input or option cannot be used, or there are too few labels. No call has been made.
        RunStopped: The run cannot go on, as with a bad key or `max_cost`. What was judged is kept.

    Example:
        >>> items = [{"id": n, "input": f"{n} + 1?", "output": n + n % 2, "reference": n + 1} for n in range(80)]
        >>> labels = [{"id": n, "score": n % 2} for n in range(80)]
        >>> tune_rubric(items, "short-answer", "mock", labels).criteria[0].helped
        False
    """
    if options.only is not None or options.split:
        raise InputError(
            f"Tuning judges the labelled items of both halves. Leave {Option('only')} and {Option('split')} out."
        )
    check_labels(options.human)
    confidence = Confidence(options.level, options.seed)
    check_distinct({"out": options.out, "run": options.run})
    inputs = [options.items, options.rubric, options.run, options.judge, options.writer, *label_tables(options.human)]
    destination = None if options.out is None else text_destination(options.out, TUNED_RUBRIC, inputs, options.force)
    job = Job(options.items, options.rubric, options.judge, options.run, options)
    evidence, read = evidence_to_learn_from(
        job, Sources(options.items, human=options.human, where=parse_where(options.where), reading=job.reading)
    )
    tuner = Tuner(
        job=job,
        evidence=evidence,
        may_have_taught=read,
        criteria=_criteria(job.rubric, as_names(options.criterion)),
        writer=_writer(options, job),
        rounds=options.rounds,
        confidence=confidence,
    )
    tuning = run_blocking(tuner.run())
    if destination and options.dry_run:
        tuning = tuning.model_copy(update={"notes": [*tuning.notes, *destination.notes_if_not_written()]})
    elif destination:
        _refuse_to_drop_gains(destination, tuning.rubric)
        notes = write_rubric(destination, tuning.rubric, options.rubric)
        tuning = tuning.model_copy(update={"out": str(destination.path), "notes": [*tuning.notes, *notes]})
    return TuneResult(**dict(tuning))


def _refuse_to_drop_gains(to: Destination, rubric: Rubric) -> None:
    earlier = load_rubric(to.path) if to.path.is_file() and TUNED_RUBRIC.recognises(to.path) else None
    if (
        earlier
        and earlier.split
        and earlier.model_copy(update={"tuned_on": rubric.tuned_on}) != rubric
        and not to.force
    ):
        raise InputError(
            f"{to.path}: it holds another tuned wording. Give another {Option('out')}, or replace it with "
            f"{Option('force', True)}. Either way, no call is paid for twice. To build on the wording in that file, "
            f"give it as {Option('rubric')}."
        )


def _criteria(rubric: Rubric, names: list[str]) -> list[Criterion]:
    if rubric.total and TOTAL in map(name_key, names):
        parts = quoted(list(rubric.total.parts), 12)
        raise InputError(f"The total has no wording to tune. Name its parts ({parts}) with {Option('criterion')}.")
    if unknown := [name for name in names if rubric.find(name) is None]:
        known = quoted([each.name for each in rubric.criteria], 12)
        raise InputError(f'{Option("criterion")} "{unknown[0]}" is not in the rubric, which has {known}.')
    return [each for each in rubric.criteria if not names or each in map(rubric.find, names)]


def _writer(options: TuneOptions, job: Job) -> GuidanceWriter | None:
    """Set up the writer without the judge's sampling settings: a token limit for a score would cut a draft short."""
    if not options.writer:
        return None
    spec, base_url = options.writer.strip(), options.writer_base_url
    if spec.partition(":")[0].replace(".", "") == job.backend.setup.provider and not _at_another_cloud(spec, job):
        base_url = base_url or options.base_url
    try:
        access = _writer_access(options, job, spec, base_url)
        backend = backend_for(
            options.writer, Options(base_url=base_url, offline=options.dry_run, timeout=options.timeout, access=access)
        )
        known = price_for(backend.setup, options.writer_price) or price_for(backend.setup, options.price)
    except InputError as error:
        raise InputError(f"{Option('writer')} is set up as a judge is, and that failed. {error}") from None
    if options.max_cost is not None and known is None:
        raise InputError(
            f"{Option('max_cost')}: the price of {spec} is unknown. Give it as {Option('writer_price', 'IN,OUT')}."
        )
    return GuidanceWriter(backend, known)


def _at_another_cloud(spec: str, job: Job) -> bool:
    """Return whether litellm takes the writer to another cloud than the judge, whose address and token don't fit it."""
    judge = job.backend.setup
    return judge.provider == "litellm" and spec.partition(":")[2].strip().split("/")[0] != judge.model.split("/")[0]


def _writer_access(options: TuneOptions, job: Job, spec: str, base_url: str | None) -> Access:
    """Give the writer the judge's headers and token only where its calls go to the judge's own server."""
    (provider, _, model), judge = spec.partition(":"), job.backend.setup
    is_same_server = provider == judge.provider and base_url == options.base_url
    is_same_server &= bool(base_url) or not _at_another_cloud(spec, job)
    if isinstance(job.backend, ClientBackend) and not base_url:
        # One plugin may reach many providers, each named by the start of the model's name.
        is_same_server &= model.strip().partition("/")[0] == judge.model.partition("/")[0]
    headers, command = options.writer_headers, options.writer_token_command
    if not is_same_server:
        return Access(headers, command)
    if headers is None and command is None:
        return job.access
    return Access(headers or options.headers, command or options.token_command)
