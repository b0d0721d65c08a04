"""Can a better wording be found, without fooling ourselves?"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from judgeaudit.api.score import score_items
from judgeaudit.api.shared_help import other_args_as_in
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources
from judgeaudit.evidence.label_files import LabelSources, label_tables
from judgeaudit.evidence.selecting import Names, Where, as_names, parse_where
from judgeaudit.inputs.rubrics import RubricSource, load_rubric
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.judging.choices import Choices, JudgingOptions
from judgeaudit.judging.cost import price_for
from judgeaudit.judging.job import Job
from judgeaudit.outputs.rubric_file import TUNED_RUBRIC, write_rubric
from judgeaudit.outputs.writer import Destination
from judgeaudit.report.document import Document
from judgeaudit.report.documents.tune import tune_document
from judgeaudit.report.reportable import Reportable, Row, flat
from judgeaudit.stats.estimate import Confidence
from judgeaudit.tune.labels import evidence_to_learn_from
from judgeaudit.tune.result import Tuning
from judgeaudit.tune.tuner import Tuner
from judgeaudit.tune.writer import GuidanceWriter


class TuneResult(Tuning, Reportable):
    """What `tune_rubric` returns. It stands for its run file wherever a function takes `run`.

    Attributes:
        rubric: The `Rubric` to use: with the new wording on each criterion where that helped, and otherwise as it was.
        criteria: For each: whether it `helped`; kappa `before` and `after` on the test half, and the paired `gain`,
            each an `Estimate`; the `finding` in words; and the `examples` and `guidance` that the winner adds.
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


@other_args_as_in(score_items)
def tune_rubric(
    items: TableSource,
    rubric: RubricSource,
    judge: str,
    human: LabelSources,
    run: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    writer: str | None = None,
    writer_base_url: str | None = None,
    writer_price: str | tuple[float, float] | None = None,
    criterion: Names = None,
    rounds: int = 4,
    where: Where = None,
    force: bool = False,
    level: float = 0.95,
    **options: Unpack[JudgingOptions],
) -> TuneResult:
    """Look for a better wording of a rubric on one half of the labelled answers, and measure it on the other.

    It adds worked examples from the judge's errors and, with a `writer`, guidance. It never changes a question or a
    scale. Its candidates are kept in the run file, where none becomes current, so the same call resumes.

    Args:
        human: The human labels, from a random or a stratified sample, as in `audit_judge`. Their notes are used too.
        out: The YAML file to write the rubric to. One that has been edited is never overwritten. Default: none is
            written; the result's `rubric` is the same.
        writer: A model that drafts guidance from the errors, named as `judge` is. Default: none.
        writer_base_url: Its server. Default: `base_url` where it has the judge's provider, and else the provider's.
        writer_price: Its price, as `price` is given. Default: its list price, or else `price`.
        criterion: Tune only this criterion, or these. Default: all that have labels enough.
        rounds: Each scores the tune half once more, or twice with a writer. From 1 to 20; default 4.
        where: Use only the items with these values, as `{"topic": ["a", "b"]}` or "topic=a,b".
        force: Also replace an unedited rubric from another tuning, or a file whose kind can't be told.
        level: The confidence level of the intervals, from 0.5 to 0.999.
        only: Not taken: the labelled items are judged.
        split: Not taken: both halves are used.
        sample: Use a random draw of this many labelled items. Default: all of them.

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
    choices = Choices(**options)
    if choices.only is not None or choices.split:
        raise InputError("`tune` judges the labelled items of both halves. Leave `only` and `split` out.")
    confidence = Confidence(level, choices.seed)
    inputs = [items, rubric, run, *label_tables(human)]
    destination = None if out is None else Destination(Path(out), TUNED_RUBRIC, inputs, force)
    job = Job(items, rubric, judge, run, choices)
    if destination and destination.path.resolve() == job.run.resolve():
        raise InputError("--out and --run name the same file. Give each its own.")
    evidence = evidence_to_learn_from(job, Sources(items, human=human, where=parse_where(where), reading=job.reading))
    tuner = Tuner(
        job=job,
        evidence=evidence,
        criteria=_criteria(job.rubric, as_names(criterion)),
        writer=_writer(writer.strip(), writer_base_url, writer_price, job) if writer else None,
        rounds=rounds,
        confidence=confidence,
    )
    tuning = run_blocking(tuner.run())
    if destination and not choices.dry_run:
        _refuse_to_drop_gains(destination, tuning.rubric)
        write_rubric(destination, tuning.rubric)
        tuning = tuning.model_copy(update={"out": str(destination.path)})
    return TuneResult(**dict(tuning))


def _refuse_to_drop_gains(to: Destination, rubric: Rubric) -> None:
    earlier = load_rubric(to.path) if to.path.is_file() and TUNED_RUBRIC.recognises(to.path) else None
    if earlier and earlier.split and earlier != rubric and not to.force:
        raise InputError(
            f"{to.path}: it holds another tuned wording. Give another --out, or --force; no call is made again. To "
            "build on that wording, give it as --rubric."
        )


def _criteria(rubric: Rubric, names: list[str]) -> list[Criterion]:
    if unknown := [name for name in names if rubric.find(name) is None]:
        known = quoted([each.name for each in rubric.criteria], 12)
        raise InputError(f'--criterion "{unknown[0]}" is not in the rubric, which has {known}.')
    return [each for each in rubric.criteria if not names or each in map(rubric.find, names)]


def _writer(spec: str, base_url: str | None, price: str | tuple[float, float] | None, job: Job) -> GuidanceWriter:
    """It takes none of the judge's sampling settings: a token limit that suits a score would cut a draft short."""
    choices = job.choices
    if spec.partition(":")[0].replace(".", "") == job.backend.setup.provider:
        base_url = base_url or choices.base_url
    try:
        backend = backend_for(spec, Options(base_url=base_url, offline=choices.dry_run, timeout=choices.timeout))
        known = price_for(backend.setup, price) or price_for(backend.setup, choices.price)
    except InputError as error:
        raise InputError(f"--writer: {str(error).removeprefix('--judge: ')}") from None
    if choices.max_cost is not None and known is None:
        raise InputError(f"--max-cost: the price of {spec} is unknown. Give it as --writer-price IN,OUT.")
    return GuidanceWriter(backend, known)
