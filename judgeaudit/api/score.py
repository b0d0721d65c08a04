"""Scores items with a judge, into a run file."""

import os
from collections.abc import Iterable
from typing import Unpack

from judgeaudit.api.run_file import with_history
from judgeaudit.api.shared_help import other_args_as_in
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.judging.choices import Choices, JudgingOptions
from judgeaudit.judging.job import Job
from judgeaudit.judging.result import Scoring
from judgeaudit.outputs.scores_table import scores_as_dicts
from judgeaudit.report.document import Document
from judgeaudit.report.documents.scoring import score_document
from judgeaudit.report.reportable import Reportable, Row


class ScoreResult(Scoring, Reportable):
    """What `score_items` returns. The scores themselves are in the run file.

    It stands for that file wherever a function takes `scores` or `run`. `to_rows` gives the file's current scores.

    Attributes:
        judgments: All that were asked for, whether made now or reused.
        scored: Those of them that have a score.
        failed: Those that went wrong, and so have none.
        abstained: Those that the judge left to a person. They have no score, and are no failures.
        not_applicable: Likewise, those where it said that the criterion does not apply.
        requests: Sent by this call, retries included.
        failures: The failed judgments by `status`, each with a `count` and an `example` of the cause.
        judge: The judge's name in the run file.
        mock: Whether the judge is simulated.
        run: The run file's path.
        provenance: The model, settings, tokens, cost and latency behind the judgments. None after a dry run.
        dry_run: After a dry run, the `calls` still to make, their estimated tokens and `cost`, and a `prompt`.
        notes: What to mind, such as the answers that were replaced under ids that the run file already had.
    """

    def __fspath__(self) -> str:
        return self.run

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {"scores": scores_as_dicts(with_history(self.run))}

    def _document(self, command: str | None) -> Document:
        return score_document(self)


def score_items(
    items: TableSource,
    rubric: RubricSource,
    judge: str,
    run: str | os.PathLike[str] | None = None,
    **options: Unpack[JudgingOptions],
) -> ScoreResult:
    """Ask a judge about each item and criterion, and keep every reply in a run file.

    What the run file already holds is reused, so the same call resumes a run, and a finished one sends nothing.
    A pair of answers is judged once in each order. It works in a notebook too.

    Args:
        items: The answers to judge: a path (CSV, TSV, JSON, JSON Lines, xlsx, or an Inspect, promptfoo or DeepEval
            export), a list of dicts, or a pandas or polars frame. Each needs `id` and `output` (a pair: `output_a`
            and `output_b`), and may have `input`, `reference` and `context`.
        rubric: A YAML file's path, a shipped rubric's name, a dict or a `Rubric`.
        judge: "PROVIDER:MODEL", where the provider is openai, anthropic, azure, gemini, openrouter, ollama, vllm or
            llamacpp; "python:MODULE:FUNCTION"; or "mock", which may be given faults, as in "mock:noise=0.2". A key is
            read from the provider's variable, such as OPENAI_API_KEY.
        run: The path of the run file, such as "run.db". It is made if need be, and holds any number of judges.
            Default: a new temporary one, which is lost when Python exits. Give its result as `run` to add to it.
        **options: Any of the keyword arguments below.
        name: What reports call this judge. Default: the text of `judge`.
        repeats: How many times to ask each question, from 1 to 1000. Two or more measure noise. Default 1.
        base_url: The address of your own server. Default: the provider's.
        concurrency: The most calls in flight at once, from 1 to 4096. Default 8.
        only: A table of human labels, as a path, dicts or a frame; just its items are judged. Default: all items.
        split: Judge only the "tune" half of the items, or the "test" half. An audit of this wording then leaves
            the tune half out. Each wording that scores the test half uses some of it up. Default: both.
        sample: Judge a random draw of this many items. A larger draw contains a smaller. Default: all items.
        seed: Of that draw. Default 0.
        temperature: The sampling temperature, from 0 up. Default: none is sent.
        max_tokens: The longest reply, in tokens. Default: none is sent, unless the provider requires one.
        params: More fields for each request, such as {"reasoning_effort": "low"}. They are part of the judge's
            provenance, so others ask afresh. They may replace no field of judgeaudit's own, and hold no key.
            Default: none.
        probabilities: Record the judge's probability for each level, from its tokens' log-probabilities. It is part of
            the judge's provenance, so scores made without it are asked for afresh. Where there are none to be had,
            the judge still scores, and `notes` say so. Default False.
        timeout: The most seconds for one whole call. Default 600, and no limit for a Python function.
        ask_again: Final failures to ask for again, as after enlarging the server's context: one name or a list, from
            "too_long", "truncated", "refused" and "empty"; or "raw_json", for traces and passages that the first
            release showed as JSON. Default: none.
        rpm: The most requests a minute. Default: no limit.
        max_cost: Stop before these calls, earlier runs of them included, could cost more US dollars than this. It
            needs a known price. Default: no limit.
        price: US dollars for a million input and a million output tokens, as (2.5, 10) or "2.5,10". Default: the
            model's list price, where that is known.
        dry_run: Make no call and write nothing; give a prompt and the estimated cost in the result's `dry_run`.
            Default False.
        progress: Draw a progress bar, in a terminal or a notebook. Default False.
        allow_unparsed: Go on although no score can be read in the first 20 replies, or `score_pattern` keeps passing
            its time limit. Default False: the run stops.
        reading: A `ReadOptions`, for tables with other column names, label words or encodings.

    Returns:
        A `ScoreResult`: how many `judgments` were asked for, `scored`, `abstained`, `not_applicable` and `failed`, the
        `failures` by cause, the `requests` sent, and `notes` on replaced answers and missing probabilities. A failed
        judgment raises nothing. The scores are in the run file, for `audit_judge` or `export_scores`.

    Raises:
        InputError: An input or option cannot be used, or another process is scoring into the run file. No call has
            been made.
        RunStopped: The run cannot go on, as with a bad key, a spent quota or `max_cost`. What was scored is kept.

    Example:
        >>> items = [{"id": "q1", "input": "2 + 2?", "output": "4", "reference": "4"}]
        >>> score_items(items, "short-answer", "mock", "run.db", repeats=2).scored
        2
    """
    return run_blocking(score_items_async(items, rubric, judge, run, **options))


@other_args_as_in(score_items)
async def score_items_async(
    items: TableSource,
    rubric: RubricSource,
    judge: str,
    run: str | os.PathLike[str] | None = None,
    **options: Unpack[JudgingOptions],
) -> ScoreResult:
    """Ask a judge about each item and criterion, as `score_items` does, inside your own event loop.

    Args:
        run: The path of the run file, such as "run.db". It takes one run at a time, so give runs that you await
            together a file each.

    Returns:
        A `ScoreResult`, with the counts of `judgments`, `scored`, `failed` and `requests`.

    Raises:
        InputError: An input or option cannot be used, or the run file is in use. No call has been made.
        RunStopped: The run cannot go on. What was scored is kept, and the same call resumes.
    """
    job = Job(items, rubric, judge, run, Choices(**options))
    job.record_split()
    return ScoreResult(**dict(await job.carry_out(job.plan(job.chosen()))))
