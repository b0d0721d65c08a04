"""Builds the report of a measurement: one sentence, then the scores, what they rest on, and the next step."""

from collections.abc import Iterator

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import count, decimal, listed, percent
from judgeaudit.measure.limits import Limit
from judgeaudit.measure.result import Measurement, Outcome, SystemScore
from judgeaudit.measure.sentences import limit_in_words, narrowing_in_words, subject, writer
from judgeaudit.report.charts import Figure, Figures, cell
from judgeaudit.report.document import Block, Document, Headline, Note, Paragraph, Part, Tone
from judgeaudit.report.documents.shared import (
    NOT_RECORDED,
    describe,
    interval_note,
    judge_name,
    limits_part,
    method_part,
    model_changes,
    notes_part,
)
from judgeaudit.report.documents.standings import standings_blocks

_TONES: dict[Outcome | None, Tone] = {"met": "good", "missed": "bad", "inconclusive": "open"}
_MOST_NAMED = 3
_HOW_CORRECTED = (
    "A corrected figure is the judge's own, adjusted by how far the judge differs from people on the labelled answers. "
    "The bar is the range that the true figure is likely in, and n counts the answers or pairs."
)


def measure_document(result: Measurement, command: str | None = None) -> Document:
    by_criterion: dict[str, list[SystemScore]] = {}
    for row in result.scores:
        by_criterion.setdefault(row.criterion, []).append(row)
    opening: list[Block] = [Headline(result.summary, _TONES.get(result.verdict)), *_advice(result)]
    made = describe(result.provenance) if result.provenance else NOT_RECORDED
    judged_by = f"The judge is {judge_name(result.judge, result.mock)}. {made}"
    parts = [
        Part([*opening, *_warnings(result), *model_changes(result.provenance)]),
        *(Part(_scores(rows, result), _title(rows[0])) for rows in by_criterion.values()),
        notes_part(result.notes),
        *(
            Part(list(_slices(rows, result)), f"{_title(rows[0])}, by slice", "evidence")
            for rows in by_criterion.values()
        ),
        limits_part(_limits(result)),
        method_part([judged_by], result.rubric, result.rubric_hash, result.input_hashes, command),
    ]
    return Document("How good are the answers?", parts, Note("Claim", result.claim) if result.claim else None)


def _about(rows: list[SystemScore], among: list[SystemScore], text: str) -> str:
    """Open a sentence with the scores that it is about, unless it is about them all."""
    if len(rows) == len(among):
        return text
    several_systems, several_names = len({row.system for row in among}) > 1, len({row.name for row in among}) > 1
    names = [
        " on ".join([_system(row)] * several_systems + [f'"{row.name}"'] * several_names) for row in rows[:_MOST_NAMED]
    ]
    others = [count(len(rows) - _MOST_NAMED, "other")] * (len(rows) > _MOST_NAMED)
    return f"For {listed(names + others)}, {text[0].lower()}{text[1:]}"


def _system(row: SystemScore) -> str:
    return row.system or "the answers with no system"


def _advice(result: Measurement) -> Iterator[Block]:
    """Say what would narrow the widest interval, what is in doubt, and the one step to take first."""
    rows = result.scores
    in_focus = [row for row in rows if row.verdict == result.verdict]

    def share_of_scale(row: SystemScore) -> float:
        return (row.corrected.upper - row.corrected.lower) / (row.bounds[1] - row.bounds[0])

    widest = max((row for row in in_focus if row.narrowing), key=share_of_scale, default=None)
    if widest:
        yield Paragraph(_about([widest], rows, narrowing_in_words(widest)))
    doubts: dict[str, list[SystemScore]] = {}
    for row in rows:
        for text in dict.fromkeys([*(each.text for each in row.doubts), *row.warnings]):
            doubts.setdefault(text, []).append(row)
    yield from (Note("Mind", _about(own, rows, text)) for text, own in doubts.items())
    with_a_step = [row for row in in_focus if row.next_step]
    if first := next((row for row in with_a_step if row.doubts), widest if widest in with_a_step else None):
        with_a_step = [first]
    if with_a_step:
        step = with_a_step[0].next_step
        yield Note("Next", _about([row for row in rows if row.next_step == step], rows, step))


def _warnings(result: Measurement) -> Iterator[Note]:
    if result.mock:
        yield Note("Mind", "The judge is a mock, and its scores are simulated.")
    for row in result.scores:
        limit = Limit(row.at_least, row.at_most)
        beyond = [f"{each.field} is {each.value}" for each in row.slices if limit.outcome(each.corrected) == "missed"]
        if beyond and row.verdict != "missed":
            text = f"The limit is on the whole score, but it looks missed where {' or '.join(beyond[:_MOST_NAMED])}."
            yield Note("Mind", _about([row], result.scores, text))


def _title(row: SystemScore) -> str:
    words = f'shares on "{row.criterion}"' if row.label else subject(row)
    return f"{words[0].upper()}{words[1:]}"


def _name(row: SystemScore, rows: list[SystemScore]) -> str:
    system = row.system or ("no system" if any(each.system for each in rows) else "" if row.label else "all answers")
    return ", ".join(filter(None, [system, row.label]))


def _scores(rows: list[SystemScore], result: Measurement) -> list[Block]:
    if rows[0].standing:
        return list(standings_blocks(rows, lambda league: _table(league, result)[0]))
    return _table(rows, result)


def _table(rows: list[SystemScore], result: Measurement) -> list[Block]:
    is_corrected, write = any(row.best is row.corrected for row in rows), writer(*rows)

    def figure(row: SystemScore) -> Figure:
        details = {"Labels": f"{row.labelled:,}"}
        if is_corrected:
            details["Judge"] = write(row.judge.point) if row.judge.defined else "-"
        if row.mean:
            details["Mean"] = cell(row.mean.corrected if row.mean.corrected.defined else row.mean.judge, decimal)
        is_bare = is_corrected and row.best is row.judge and row.judge.defined
        return Figure(
            _name(row, rows) + " (judge only)" * is_bare,
            row.best.model_copy(update={"n": row.answers}),
            write,
            axis=row.bounds,
            marks=tuple(Limit(row.at_least, row.at_most).values),
            details=details,
            result=row.verdict or "",
        )

    limits = listed(list(dict.fromkeys(limit_in_words(row) for row in rows if row.verdict)))
    legend = _HOW_CORRECTED if is_corrected else "These are the judge's scores, which no labels have corrected."
    legend += f" The dashed lines mark {limits}." if limits else ""
    title = "By system" if rows[0].system else "Overall"
    blocks: list[Block] = [Figures(title, list(map(figure, rows)), legend, _quantity(is_corrected), result.level)]
    return [*blocks, *_unscored(rows, is_corrected), *_all_checks(rows, result)]


def _unscored(rows: list[SystemScore], is_corrected: bool) -> Iterator[Paragraph]:
    one_each = {row.system: row for row in rows}.values()
    in_part = sum(row.scored_in_part for row in one_each)
    if unscored := sum(row.unscored for row in one_each) - in_part:
        allowed = "The corrected figures allow for that." if is_corrected else "The judge's figures leave that out."
        if not is_corrected and any(row.judge.method.endswith("bounded") for row in rows):
            allowed = "The intervals allow for any score there."
        yield Paragraph(f"The judge gave no score to {count(unscored, 'answer')}. {allowed}")
    if in_part:
        parts = "checks" if any(row.all_checks for row in rows) else "criteria"
        yield Paragraph(
            f"The judge gave no score on some {parts} of {count(in_part, 'answer')}. Those answers still count, and "
            "the intervals allow for any score on what is missing."
        )


def _all_checks(rows: list[SystemScore], result: Measurement) -> Iterator[Figures]:
    shares = [(row, row.all_checks) for row in rows if row.all_checks]
    is_corrected = any(own.corrected.defined for _, own in shares)
    figures = [
        Figure(
            _name(row, rows) + " (judge only)" * (is_corrected and not own.corrected.defined),
            (own.corrected if own.corrected.defined else own.judge).model_copy(update={"n": row.answers}),
            percent,
            axis=(0, 1),
            details={"By the judge": f"{own.passed_by_judge:,} of {row.answers:,}"}
            | ({"By people": f"{own.passed_by_people:,} of {row.labelled:,}"} if is_corrected else {}),
        )
        for row, own in shares
    ]
    if figures:
        yield Figures("Pass every check", figures, quantity=_quantity(is_corrected), level=result.level)


def _quantity(is_corrected: bool) -> str:
    return "Corrected" if is_corrected else "Judge only"


def _slices(rows: list[SystemScore], result: Measurement) -> Iterator[Block]:
    for field in dict.fromkeys(each.field for row in rows for each in row.slices):
        own = [(row, each) for row in rows for each in row.slices if each.field == field]
        is_corrected = any(each.corrected.defined for _, each in own)
        figures = [
            Figure(
                ", ".join([_name(row, rows)] * (len(rows) > 1) + [each.value])
                + " (judge only)" * (is_corrected and not each.corrected.defined),
                (each.corrected if each.corrected.defined else each.judge).model_copy(update={"n": each.answers}),
                writer(row),
                axis=row.bounds,
                details={"Labels": f"{each.labelled:,}"}
                | ({"Judge": writer(row)(each.judge.point)} if is_corrected and each.judge.defined else {}),
            )
            for row, each in own
        ]
        yield Figures(f"By {field}", figures, quantity=_quantity(is_corrected), level=result.level)
    if any(row.verdict and row.slices for row in rows):
        yield Paragraph(f"A limit does not apply to slices. To set one on a slice, choose it with {Option('where')}.")


def _limits(result: Measurement) -> list[str]:
    lines = [
        interval_note(result.level),
        "This speaks for answers like these, and takes the labels as right. It cannot see a bias that they share.",
    ]
    if result.sequential:
        lines.append("The corrected intervals are wider than usual, so that they hold however often you look.")
    if len({row.system for row in result.scores if not row.standing}) > 1:
        lines.append(f"Intervals that overlap can still hide a real difference. {Command('compare')} tests for one.")
    return lines
