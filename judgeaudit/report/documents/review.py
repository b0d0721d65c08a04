"""What `review` found, with the first few of its rows."""

from judgeaudit.core.excerpt import excerpt
from judgeaudit.core.wording import count
from judgeaudit.labelling.review import Review, ReviewRow
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Document, Headline, Note, Part, Quote, Quotes
from judgeaudit.report.documents.shared.verdicts import notes_part

_QUOTED, _QUOTED_IN_PLACE = 30, 3
_TEXTS = {
    "Input": "input",
    "Answer": "output",
    "A": "output_a",
    "B": "output_b",
    "Judge": "judge_explanation",
    "People": "notes",
}


def review_document(review: Review, rows: list[ReviewRow]) -> Document:
    if review.raters:
        return Document("The raters' conflicts", [Part(_conflicts(review, len(rows))), notes_part(review.notes)])
    among = "all the labelled answers" if review.split == "all" else f"the {review.split} half"
    written = f" Wrote {review.out}, the most telling first." if review.out else ""
    counts: list[tuple[str, ...]] = [
        (each.judge or "", each.criterion, f"{each.disagreements:,} of {each.labelled:,}") for each in review.criteria
    ]
    found: list[Block] = [
        Headline(f"{count(len(rows), 'disagreement')} in {among}.{written}"),
        Cells(("Judge", "Criterion", "Disagreements"), counts),
    ]
    if rows:
        found.append(Quotes("The most telling", list(map(_quote, rows[:_QUOTED])), essential=_QUOTED_IN_PLACE))
    return Document("Disagreements", [Part(found), notes_part(review.notes), Part(_next(review) if rows else [])])


def _conflicts(review: Review, conflicts: int) -> list[Block]:
    if not conflicts:
        return [Headline("The raters have no conflict left to settle.")]
    written = f" They are in {review.out}, with nothing of the judge." if review.out else ""
    counts: list[tuple[str, ...]] = [
        (each.criterion, f"{each.disagreements:,} of {each.labelled:,}") for each in review.criteria
    ]
    step = (
        'Have someone who has not seen the judge\'s scores fill in "score", which is then final. Audit with this sheet '
        "as one more --human, beside the first labels."
    )
    return [
        Headline(f"{count(conflicts, 'conflict')} among the raters.{written}"),
        Cells(("Criterion", "Conflicts"), counts),
        Note("Next", step),
    ]


def _quote(row: ReviewRow) -> Quote:
    people = ", ".join(row["labels"].splitlines())
    return Quote(
        f"{row['id']}, {row['criterion']}: judge {row['judge_score']}; people {people}",
        {label: excerpt(row.get(column) or None) for label, column in _TEXTS.items()},
    )


def _next(review: Review) -> list[Block]:
    blocks: list[Block] = [Note("Mind", "A label that you change now is not blind, and no audit will count it.")]
    if review.split == "tune":
        step = "Put what they share into the rubric, and score and audit with --split tune. Once it is ready, use test."
        return [*blocks, Note("Next", step)]
    warning = "These include answers of the test half. A wording that you make from them needs new labelled answers."
    return [*blocks, Note("Mind", warning)]
