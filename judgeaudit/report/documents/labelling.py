"""Builds the reports of the work with raters: drawing a sample, labelling it, and reviewing disagreements."""

from dataclasses import replace

from judgeaudit.advice import Command, Option
from judgeaudit.audit.checks.examples import Example
from judgeaudit.compare.result import Comparisons
from judgeaudit.core.checklist import CHECK_COLUMN
from judgeaudit.core.formatting import count
from judgeaudit.core.item import excerpt
from judgeaudit.core.sheet import CHECK_TEXT_COLUMN, PATTERN_COLUMN
from judgeaudit.inputs.starter_rubric import ENOUGH_FOR_A_RUBRIC
from judgeaudit.labelling.failure_notes import FailureNotes, NotedFailure
from judgeaudit.labelling.result import Labelling, Sampling
from judgeaudit.labelling.review import Review, ReviewedPattern, ReviewRow
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import (
    Block,
    Bullets,
    Document,
    Headline,
    Note,
    Paragraph,
    Part,
    Quote,
    Quotes,
    Verbatim,
    as_typed,
)
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.documents.compare import compare_document
from judgeaudit.report.documents.shared import notes_part

_QUOTED, _QUOTED_IN_PLACE = 30, 3
_TEXTS = {
    "Pattern": PATTERN_COLUMN,
    "Check": CHECK_TEXT_COLUMN,
    "Input": "input",
    "Reference": "reference",
    "Answer": "output",
    "A": "output_a",
    "B": "output_b",
    "Judge": "judge_explanation",
    "People": "notes",
}
_FROM_THE_TEST_HALF = (
    "These include answers of the test half. A wording that you make from them needs new labelled answers."
)
_UNSETTLED = (
    "Every answer that bears on the comparison has a label.",
    "More labels on these answers are unlikely to settle the comparison, so no more are asked for.",
)


def sample_document(result: Sampling, is_in_project: bool = False) -> Document:
    if result.lowest:
        quotes = Quotes("The least liked", list(map(_quote_liked, result.examples)), essential=_QUOTED_IN_PLACE)
        parts = [
            Part([*_drawn(result), *([quotes] if result.examples else [])]),
            notes_part(result.notes),
            Part(_after_lowest(result)),
        ]
        return Document("The answers that the judge likes least", parts)
    step = Part(_next(result, is_in_project))
    return Document("Answers to label", [Part(_drawn(result)), notes_part(result.notes), step])


def _drawn(result: Sampling) -> list[Block]:
    how = f'within bands of the scores of "{result.judge}" on "{result.criterion}"' if result.judge else "at random"
    if result.abstained:
        how = "that the judge left to people"
    if result.lowest:
        how = f'that "{result.judge}" likes least on "{result.criterion}"'
    if result.disputed:
        how = "for a second label"
    if result.cases:
        how = f"as {count(result.cases, 'whole case')}, the same for each system"
    skipped = f", skipping {result.already_labelled:,} with a label" if result.already_labelled else ""
    files = []
    for file in result.files:
        who = f"{file.rater}, " if file.rater else ""
        page = f", or label on {file.page}" if file.page else ""
        files.append(f"{who}{count(file.rows, 'answer')}: fill in {file.sheet}{page}")
    drew = f"Drew {result.drawn:,} of {count(result.scored, 'answer')} {how}{skipped}."
    if result.checks:
        drew += f" The sheet has {count(result.checks, 'check')} to mark as met or unmet, each in a row of its own."
    return [Headline(drew), Bullets(files)]


def _next(result: Sampling, is_in_project: bool) -> list[Block]:
    if not result.files:
        return [Paragraph("`to_rows()` gives the sheet. Fill in its labels, and pass the rows as `human`.")]
    earlier = ", beside the earlier labels" if result.already_labelled or result.disputed else ""
    download = " (or give the page's download)" if result.files[0].page else ""
    command = "merge" if result.abstained else "compare" if result.cases else "audit"
    sheets = [file.sheet for file in result.files]
    if is_in_project and command == "audit" and not download:
        notes = " Write a note on each failure." if result.before_a_judge else ""
        return [
            Paragraph(f"Label from the top; a partly filled sheet works too.{notes} The project then finds it:"),
            Verbatim(Command("status").line),
        ]
    then = f"Then add this to {Command(command)}{earlier}{download}:"
    if result.before_a_judge:
        then = (
            f"Write a note on each failure, since {Command('review')} lists those to write the rubric from. Add this "
            f"to it{earlier}{download}, and to {Command(command)} once a judge has run:"
        )
    return [
        Paragraph(f"Label from the top; a partly filled sheet works too. {then}"),
        Verbatim(as_typed(Option("human", sheets if len(sheets) > 1 else sheets[0]))),
    ]


def _quote_liked(answer: Example) -> Quote:
    texts = {"Input": answer.input, "Reference": answer.reference, "Answer": answer.output, "Judge": answer.explanation}
    return Quote(f"{answer.id}: judge {answer.judge}", {label: excerpt(text) for label, text in texts.items()})


def _after_lowest(result: Sampling) -> list[Block]:
    sheet = result.files[0].sheet if result.files else "The sheet from `to_rows()`"
    step = (
        f"{sheet} lists them all, from the least liked on. Read it from the top, and label what you read. Given as "
        f"{Option('human')}, it lets {Command('merge')} put your labels in place of the judge's scores, and "
        f"{Command('review')} list where the judge was wrong."
    )
    mind = "These are no random draw, so their labels neither grade a judge nor correct a score."
    return [Note("Mind", mind), Note("Next", step)]


def label_document(result: Labelling, comparison: Comparisons | None = None) -> Document:
    saved = (
        f"{result.out} has labels for {count(result.labelled, 'answer')}." if result.labelled else "No label was given."
    )
    notes: list[Block] = [Note("Mind", note) for note in result.notes]
    if result.failed is not None:
        failed = f" Of those, {result.failed:,} failed." if result.failed else ""
        return Document("Labelling", [Part([Headline(saved + failed), *notes, _after_first_reading(result)])])
    if comparison is not None:
        if comparison.decision.verdict == "inconclusive":
            notes.append(Paragraph(_UNSETTLED[result.status == "futile"]))
        report = compare_document(comparison).brief()
        return replace(report, parts=[Part([Headline(saved), *notes]), *report.parts])
    if result.audit is None:
        what, command = ("verdict", "audit") if result.baseline is None else ("comparison", "compare")
        step = Note("Next", f"The {what} is not settled yet. Start labelling again to go on from here.")
        if result.status != "labelling":
            step = Note(
                "Next",
                "The verdict is held back, so that your checks on the other raters stay blind. Start labelling again "
                f"or, once you will label no more, give this file to {Command(command)} as {Option('human')}.",
            )
        return Document("Labelling", [Part([Headline(saved), *notes, step])])
    audit = audit_document(result.audit).brief()
    return replace(audit, parts=[Part([Headline(saved), *notes]), *audit.parts])


def _after_first_reading(result: Labelling) -> Note:
    step = (
        f"{Command('review')} lists the notes on failures, given these answers, the rubric and {result.out}. Put what "
        f"they share into the rubric's guidance, and run {Command('score')}. These labels count for the audit, and "
        "labelling then goes on in the same file."
    )
    if result.labelled < ENOUGH_FOR_A_RUBRIC:
        more = f"About {ENOUGH_FOR_A_RUBRIC} answers are enough to write a rubric from, and the same command goes on."
        step = f"{more} {step}" if result.labelled else more
    return Note("Next", step)


def _notes_document(review: Review, notes: FailureNotes) -> Document:
    written = f" Wrote {review.out}." if review.out else ""
    among = "" if review.split == "all" else f" in the {review.split} half"
    found: list[Block] = [
        Headline(f"{count(len(notes.listed), 'note')}{among}.{written}"),
        Paragraph(f"Of {count(notes.labelled, 'labelled answer')} in all, {notes.failed:,} failed."),
    ]
    several = len({each.rater for each in notes.listed}) > 1
    quotes = [_quote_note(each, several) for each in notes.listed]
    found += [Quotes("The raters' notes", quotes, essential=len(quotes))] if quotes else []
    after: list[Block] = []
    if notes.held_back:
        kept = ", so that it can test a rubric that was not written from it" if review.split == "tune" else ""
        after.append(
            Paragraph(
                f"The other half has {count(notes.held_back, 'note')}, which this leaves out{kept}. "
                f"{Option('split', 'all')} lists every note."
            )
        )
    if not quotes:
        step = f'Label more with {Command("label")}, and write a note on each failure. A sheet has the column "note".'
        return Document(
            "The raters' notes", [Part(found), notes_part(review.notes), Part([*after, Note("Next", step)])]
        )
    if review.split != "tune":
        after.append(Note("Mind", _FROM_THE_TEST_HALF))
    step = (
        f"Put what these notes share into the criterion's `guidance`, as general rules, and run {Command('score')}. "
        "The labels still count after that, and after adding a criterion. Leave its name and its question as they are, "
        "unless they ask the wrong thing."
    )
    return Document("The raters' notes", [Part(found), notes_part(review.notes), Part([*after, Note("Next", step)])])


def _quote_note(noted: NotedFailure, names_the_rater: bool) -> Quote:
    texts = {"Note": noted.note, "Input": noted.input, "Answer": noted.output, "A": noted.output_a, "B": noted.output_b}
    by = f", by {noted.rater}" if names_the_rater else ""
    return Quote(f"{noted.id}{by} ({excerpt('; '.join(noted.labels))})", texts)


def review_document(review: Review, rows: list[ReviewRow], totals: list[ReviewRow]) -> Document:
    if review.failure_notes:
        return _notes_document(review, review.failure_notes)
    if review.raters:
        return Document("The raters' conflicts", [Part(_conflicts(review, len(rows))), notes_part(review.notes)])
    among = "all the labelled answers" if review.split == "all" else f"the {review.split} half"
    among = f"pattern {review.pattern}, in {among}" if review.pattern else among
    order = "sorted by pattern" if review.by_pattern else "the most telling first"
    written = f" Wrote {review.out}, {order}." if review.out else ""
    counts: list[tuple[str, ...]] = [
        (each.judge or "", each.criterion, f"{each.disagreements:,} of {each.labelled:,}") for each in review.criteria
    ]
    found: list[Block] = [
        Headline(f"{count(len(rows), 'disagreement')} in {among}.{written}"),
        Cells(("Judge", "Criterion", "Disagreements"), counts),
    ]
    if review.patterns:
        found.append(Bullets([_pattern_line(each, len(review.criteria) > 1) for each in review.patterns]))
    if review.split == "tune" and any(each.listed < each.mistakes for each in review.patterns):
        found.append(Paragraph(f"The others are in the test half. {Option('split', 'all')} lists them too."))
    if rows:
        found.append(Quotes("The most telling", list(map(_quote, rows[:_QUOTED])), essential=_QUOTED_IN_PLACE))
    if len(rows) > _QUOTED_IN_PLACE and not review.out:
        found.append(Paragraph(f"Give {Option('out')} to write them all on a sheet."))
    if totals:
        found += [
            Quotes("The totals that are furthest apart", list(map(_quote_total, totals[:_QUOTED])), _QUOTED_IN_PLACE),
            Paragraph("A total is worked out from its parts, so it has no row on the sheet and takes no label."),
        ]
    return Document(
        "Disagreements", [Part(found), notes_part(review.notes), Part(_after_review(review) if rows else [])]
    )


def _pattern_line(pattern: ReviewedPattern, is_one_of_several: bool) -> str:
    whose = f' of {pattern.judge} on "{pattern.criterion}"' if is_one_of_several else ""
    listed = f"This lists {pattern.listed:,} of its {count(pattern.mistakes, 'mistake')}."
    return f"Pattern {pattern.number}{whose}: {pattern.text} {listed}"


def _conflicts(review: Review, conflicts: int) -> list[Block]:
    if not conflicts:
        return [Headline("The raters have no conflict left to settle.")]
    written = f" They are in {review.out}, with nothing of the judge."
    written = written if review.out else f" Give {Option('out')} to write them on a sheet, with nothing of the judge."
    counts: list[tuple[str, ...]] = [
        (each.criterion, f"{each.disagreements:,} of {each.labelled:,}") for each in review.criteria
    ]
    step = (
        'Have someone who has not seen the judge\'s scores fill in "score", which is then final. Audit with this sheet '
        f"added to {Option('human')}, beside the first labels."
    )
    return [
        Headline(f"{count(conflicts, 'conflict')} among the raters.{written}"),
        Cells(("Criterion", "Conflicts"), counts),
        Note("Next", step),
    ]


def _quote(row: ReviewRow) -> Quote:
    people = ", ".join(row["labels"].splitlines())
    check = f", check {row[CHECK_COLUMN]}" if row.get(CHECK_COLUMN) else ""
    return Quote(
        f"{row['id']}, {row['criterion']}{check}: judge {row['judge_score']}; people {people}",
        {label: excerpt(row.get(column) or None) for label, column in _TEXTS.items()},
    )


def _quote_total(row: ReviewRow) -> Quote:
    title = f"{row['id']}, total: judge {row['judge_total']}; people {row['people_total']}"
    return Quote(title, {"Parts that differ": row["parts"].replace("\n", "\n\n")}, in_steps=("Parts that differ",))


def _after_review(review: Review) -> list[Block]:
    blocks: list[Block] = [Note("Mind", "A label that you change now is not blind, and no audit will count it.")]
    if review.split == "tune":
        step = (
            f"Put what these disagreements share into the rubric, and score and audit with {Option('split', 'tune')}. "
            f"Once the rubric is ready, use {Option('split', 'test')}."
        )
        return [*blocks, Note("Next", step)]
    return [*blocks, Note("Mind", _FROM_THE_TEST_HALF)]
