"""The best-of command."""

from typing import Annotated

from typer import Option

from judgeaudit.cli import options, output
from judgeaudit.cli.reading import read_options


def best_of(
    scores: options.Scores,
    n: Annotated[int | None, Option("--n", help="Attempts to pick from; by default, as many as is commonest.")] = None,
    human: options.Human = None,
    items: options.Items = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: options.OneJudge = None,
    level: options.Level = 0.95,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
    same_question: options.SameQuestion = False,
    same_answers: options.SameAnswers = False,
) -> None:
    """Say how much is really gained by letting the judge pick the best of n attempts."""
    from judgeaudit.api.compare import best_of_n
    from judgeaudit.report.documents.best_of import best_of_document

    result = best_of_n(
        scores,
        human,
        n=n,
        items=items,
        rubric=rubric,
        scale=scale,
        judge=judge,
        level=level,
        seed=seed,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    output.show(result, best_of_document(result), as_json)
