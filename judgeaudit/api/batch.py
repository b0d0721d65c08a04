"""Scores through a batch engine: request files out, result files back in."""

import os
from pathlib import Path

from judgeaudit.advice import Command, Option
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.http import HttpBackend
from judgeaudit.judging.batch.engines import batch_price, format_for
from judgeaudit.judging.batch.intake import Intake, check_result_file, responses_in
from judgeaudit.judging.batch.requests import check_folder, request_lines, submit_commands, write_files
from judgeaudit.judging.batch.result import BatchReadResult, BatchReleaseResult, BatchWriteResult, LineCounts
from judgeaudit.judging.batch.waiting import by_file, paths_of
from judgeaudit.judging.cost import Forecast
from judgeaudit.judging.job import Job
from judgeaudit.options.commands import BatchReadOptions, BatchReleaseOptions, BatchWriteOptions
from judgeaudit.options.groups import JudgingOptions, RequestOptions
from judgeaudit.options.spec import takes, values_for
from judgeaudit.store.read import check_run, progress
from judgeaudit.store.write import open_run


@takes(BatchWriteOptions)
def write_batch(options: BatchWriteOptions) -> BatchWriteResult:
    """Write the calls that `score_items` would make as request files for a batch service. Needs no key, sends nothing.

    The plan is recorded in the run file, and calls that it has already settled are left out. Submit the files, and
    give what comes back to `read_batch`. Until then the calls are out, and no function makes or writes them again.

    Returns:
        A result with the `files` written, the number of `requests` in them, estimates of `input_tokens`,
        `output_tokens` and `cost`, and in `submit` the shell commands that submit the first file. Its `notes` name any
        answers that were replaced under ids that the run file already had. `waiting` names the earlier request files
        whose calls were left out.

    Raises:
        InputError: An input or option cannot be used, the provider has no batch format, or `out` holds request files
            or cannot be written to.
        RunStopped: The run file cannot be written to.

    Example:
        >>> write_batch("items.csv", "rubric.yaml", "vllm:my-model", "run.db", "batch-1").requests
        24
    """
    form, folder = format_for(options.judge), Path(options.out)
    check_folder(folder)
    # As a dry run, the job needs no key. The price is a batch price, which the job has no use for.
    judging = JudgingOptions(**values_for(RequestOptions, options, price=None), dry_run=True)
    job = Job(options.items, options.rubric, options.judge, options.run, judging)
    assert isinstance(job.backend, HttpBackend)
    plan, discounted = job.plan(job.chosen()), batch_price(job.backend.setup, options.price)
    with open_run(job.run) as writer:
        _, notes = job.begin(writer, plan)
        forecast = Forecast(plan.setup.settings.get("max_tokens"))
        files = write_files(request_lines(plan, job.backend, writer, form, forecast), folder, form, writer.batches)
        judgments = sum(tally.judgments for tally in writer.tally())
    return BatchWriteResult(
        judgments=judgments,
        requests=forecast.calls,
        files=files,
        waiting=by_file(writer.waiting.values()),
        input_tokens=forecast.input_tokens,
        output_tokens=forecast.output_tokens,
        cost=forecast.cost(discounted),
        submit=submit_commands(plan.setup, Path(files[0].path)) if files else [],
        judge=job.name,
        run=str(job.run),
        notes=notes,
    )


@takes(BatchReadOptions)
def read_batch(options: BatchReadOptions) -> BatchReadResult:
    """Store a batch's results in the run file that its requests were written from.

    Lines may come in any order, and reading a file twice does no harm. A call that failed or expired is no longer out,
    so `score_items` or `write_batch` asks for it again. One with no line stays out, as `waiting` shows.

    Returns:
        A result with how many of the run's `judgments` are now `scored`, `abstained`, `not_applicable`, `failed` and
        `pending`, and the `cost` of the replies added. A line that cannot be used raises nothing: `lines` counts each
        kind, and `problems` gives the first of each. Its `notes` say which new scores lack the probabilities
        that were asked for.

    Raises:
        InputError: A file cannot be opened or is a request file, or no line answers a call in this run file.
        RunStopped: The run file cannot be written to.
    """
    results, run = options.results, Path(options.run)
    paths = [Path(each) for each in ([results] if isinstance(results, str | os.PathLike) else results)]
    check_run(run)
    for path in paths:
        check_result_file(path)
    with open_run(run) as writer:
        try:
            intake = Intake(writer.planned_calls(), options.price)
            for path in paths:
                for place, response in responses_in(path):
                    intake.take(place, response)
        except (ValueError, LookupError):
            raise InputError(f"{run}: a row of this run file is not valid. Restore it from a copy.") from None
        writer.batches.take_back(intake.returns)
        waiting = by_file(writer.batches.out().values())
    lines = LineCounts(**intake.counts)
    if not intake.judges:
        raise _nothing_belongs(paths, run, lines, intake)
    counts = progress(run, intake.judges)
    return BatchReadResult(
        judgments=sum(counts),
        scored=counts.scored,
        failed=counts.failed,
        abstained=counts.abstained,
        not_applicable=counts.not_applicable,
        pending=counts.pending,
        waiting=waiting,
        lines=lines,
        cost=intake.cost and round(intake.cost, 9),
        problems=list(intake.problems.values()),
        judges=sorted(intake.judges),
        run=str(run),
        notes=intake.shortfalls.notes(),
    )


@takes(BatchReleaseOptions)
def release_batch(options: BatchReleaseOptions) -> BatchReleaseResult:
    """Stop waiting for a batch that was never submitted, that failed, or whose results lack some calls.

    The next `score_items` or `write_batch` asks for its calls again. Nothing is cancelled at the provider, and results
    that do come can still be read.

    Returns:
        A result whose `released` has each request file, with the number of `requests` that are no longer out.

    Raises:
        InputError: The run file cannot be read, or has no call out in these request files.
        RunStopped: The run file cannot be written to.
    """
    run, given = Path(options.run), Path(options.requests).resolve()
    check_run(run)
    with open_run(run) as writer:
        out = writer.batches.out()
        named = {file for file in set(out.values()) if given in (file.resolve(), file.resolve().parent)}
        if not named:
            others = paths_of(by_file(out.values())) if out else ""
            raise InputError(
                f"{options.requests}: {run} has no call out in this batch. "
                + (f"Name one of those that it waits for ({others})." if out else "It waits for no batch.")
            )
        released = {sent: file for sent, file in out.items() if file in named}
        writer.batches.release(released)
    return BatchReleaseResult(released=by_file(released.values()), run=str(run))


def _nothing_belongs(paths: list[Path], run: Path, lines: LineCounts, intake: Intake) -> InputError:
    named = ", ".join(map(str, paths))
    if lines.foreign:
        return InputError(
            f"{named}: none of the results ({lines.foreign:,}) answers a call in {run}. "
            f"Give {Option('run')} the file that {Command('batch write')} was given."
        )
    return InputError(intake.problems.get("unreadable", f"{named}: there are no results. Name a batch's result file."))
