"""Builds the report of an audit: the decision, then the evidence for it, then the limits."""

from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.audit.checks.judges import BlindSpots, Ranking
from judgeaudit.audit.choice import choose, quoted_criteria
from judgeaudit.audit.result import Audit, Choice, JudgeAudit, gravest
from judgeaudit.audit.verdict import VERDICT_WORDS, WORST_FIRST
from judgeaudit.core.formatting import counted, decimal
from judgeaudit.core.ratings import UNNAMED_JUDGE
from judgeaudit.evidence.designs import DESIGNS
from judgeaudit.report.charts import Cells, cell
from judgeaudit.report.document import Block, Bullets, Document, Headline, Note, Paragraph, Part
from judgeaudit.report.documents.audit import evidence, patterns, uses, wordings
from judgeaudit.report.documents.audit.evidence import QuoteBudget, card_of, quotes_of
from judgeaudit.report.documents.audit.severity import severity_part
from judgeaudit.report.documents.audit.standings import standings_blocks
from judgeaudit.report.documents.audit.ways import ways_part
from judgeaudit.report.documents.shared import (
    NOT_RECORDED,
    VERDICT_TONES,
    describe,
    interval_note,
    judge_name,
    limits_part,
    method_part,
    model_changes,
)

_MOST_EXPLAINED = 6
"""How many judges have their reasons beside the decision. The others' reasons are with their evidence."""

_TERMS = (
    "Kappa is agreement with people beyond chance: 0 is guessing and 1 is perfect. TPR is the share of good answers "
    "that the judge passes, and TNR the share of bad ones that it catches. A gate is the least "
    "that each must surely reach."
)
_POOLINGS = {"each": "each of {} separately", "consensus": "the consensus of {}"}


def audit_document(audit: Audit, command: str | None = None, quotes_in_place: int | None = None) -> Document:
    """Build the whole report. `quotes_in_place` is how many examples a medium that cannot fold shows."""
    choice, budget = _choice_of(audit), QuoteBudget.of(audit, quotes_in_place)
    in_order = _in_order(audit, choice)
    why = [patterns.why_part(audit, judge, budget, judge is in_order[0]) for judge in in_order]
    parts = [
        *_verdicts(audit, choice),
        severity_part(in_order),
        *(why if len(in_order) == 1 else ()),
        uses.overview_part(in_order),
        *map(ways_part, audit.ways),
        *wordings.overview_parts(audit),
        _rankings_part(audit.rankings if len(in_order) > 1 else [], [judge.judge for judge in in_order]),
        _blind_spots_part(audit.blind_spots, budget.folded),
        *wordings.detail_parts(audit.wordings, budget),
        *(why if len(in_order) > 1 else ()),
        *(part for judge in in_order for part in evidence.judge_evidence(audit, judge, choice, budget)),
        _how_to_read(audit),
        limits_part(_limits(audit)),
        method_part(_method(audit), audit.rubric, audit.rubric_hash, audit.input_hashes, command),
    ]
    is_one = len(audit.judges) == 1
    return Document(
        f"{'Can the judge' if is_one else 'Which judge can'} be trusted on {audit.rubric}?",
        parts,
        claim=Note("Claim", audit.claim) if audit.claim else None,
        recap=[_recap_of(audit.judges[0]) if is_one else _headline(choice)],
    )


def _choice_of(audit: Audit) -> Choice:
    """Return the audit's choice of judge. One that an earlier release saved has none, so the verdicts make it."""
    if audit.choice and {each.judge for each in audit.choice.judges} == {each.judge for each in audit.judges}:
        return audit.choice
    by_verdict = choose(audit.judges, contests=[])
    return by_verdict.model_copy(update={"comparison": "Audit again to learn whether one judge beats the next."})


def _in_order(audit: Audit, choice: Choice) -> list[JudgeAudit]:
    by_name = {judge.judge: judge for judge in audit.judges}
    return [by_name[each.judge] for each in choice.judges]


def _verdicts(audit: Audit, choice: Choice) -> list[Part]:
    if len(audit.judges) == 1:
        return [_lone_judge_part(audit, choice)]
    return [_decision_part(audit, choice), _reasons_part(_in_order(audit, choice), choice)]


def _lone_judge_part(audit: Audit, choice: Choice) -> Part:
    """Give the verdicts on the only judge, with all that could overturn them before the one next step."""
    (judge,) = audit.judges
    cards = [replace(card_of(each), reason=patterns.beside_verdict(each)) for each in judge.criteria]
    notes = [*model_changes(judge.provenance), *(Note("Note", note) for note in audit.notes)]
    blocks: list[Block] = [replace(cards[0], warnings=[*cards[0].warnings, *notes])]
    if len(cards) > 1:
        shared = [warning for warning in cards[0].warnings if all(warning in each.warnings for each in cards)]
        blocks = [_headline(choice), *shared, *notes, Note("Next", choice.next_step)]
        blocks += [
            replace(each, warnings=[own for own in each.warnings if own not in shared], next_step=None)
            for each in cards
        ]
    return Part(
        blocks, f"{_judge_title(judge)}: {VERDICT_WORDS[judge.verdict].upper()}", tone=VERDICT_TONES[judge.verdict]
    )


def _headline(choice: Choice) -> Headline:
    is_partly_trusted = choice.use is None and any(choice.use_for.values())
    return Headline(choice.summary, "open" if is_partly_trusted else VERDICT_TONES[choice.judges[0].verdict])


def _judge_title(judge: JudgeAudit) -> str:
    if judge.judge == UNNAMED_JUDGE:
        return judge_name("The judge", judge.mock)
    name = judge_name(judge.judge, judge.mock)
    return name if name.lower().startswith("judge") else f"Judge {name}"


def _decision_part(audit: Audit, choice: Choice) -> Part:
    blocks: list[Block] = [_headline(choice), Paragraph(choice.comparison or ""), *_caveats(audit, choice)]
    return Part([*blocks, Note("Next", choice.next_step), *standings_blocks(audit, choice)])


def _caveats(audit: Audit, choice: Choice) -> list[Note]:
    changes = [
        Note("Mind", f"{judge.judge}: {change.text}" if len(audit.judges) > 1 else change.text)
        for judge in audit.judges
        for change in model_changes(judge.provenance)
    ]
    return [*(Note("Mind", text) for text in choice.warnings), *changes, *(Note("Note", text) for text in audit.notes)]


def _reasons_part(judges: list[JudgeAudit], choice: Choice) -> Part:
    """Explain the verdicts on the first few judges, which must be given best first."""
    title = "Why" if len(judges) <= _MOST_EXPLAINED else f"Why, for the first {_MOST_EXPLAINED}"
    return Part([Bullets([_reasons_for(judge, choice) for judge in judges[:_MOST_EXPLAINED]])], title)


def _reasons_for(judge: JudgeAudit, choice: Choice) -> str:
    """Give the judge's worst verdict in full, the others by criterion, and every warning on a trusted one."""
    deciding = gravest(judge.criteria)
    sentences = [f"{judge.judge}. {deciding.summary} {patterns.beside_verdict(deciding)}".rstrip()]
    for verdict in WORST_FIRST:
        if others := [each.criterion for each in judge.criteria if each.verdict == verdict and each is not deciding]:
            too = " too" if verdict == deciding.verdict else ""
            sentences.append(f"{VERDICT_WORDS[verdict]} on {quoted_criteria(others)}{too}.")
    trusted = (each for each in judge.criteria if each.verdict == "trust")
    unsaid = (text for each in trusted for text in each.warnings if text not in choice.warnings_from_judges)
    return " ".join([*sentences, *(f"Mind: {text}" for text in dict.fromkeys(unsaid))])


def _rankings_part(rankings: list[Ranking], order: list[str]) -> Part:
    """Show which judges can be told apart. Every table is in the decision's order, so the report has one leader."""
    blocks = [block for ranking in rankings for block in _ranking(ranking, order)]
    return Part(blocks, "Which judges can be told apart", "evidence")


def _ranking(ranking: Ranking, order: list[str]) -> list[Block]:
    places = {judge: place for place, judge in enumerate(order, 1)}
    rows: list[tuple[str, ...]] = [
        (
            f"{places[rank.judge]}. {rank.judge}",
            cell(rank.kappa, decimal),
            _ranges(sorted(places[name] for name in rank.tied_with)) or "none",
        )
        for rank in sorted(ranking.judges, key=lambda rank: places[rank.judge])
    ]
    answers = counted(ranking.judges[0].kappa.n, ranking.answers, "shared")
    opening = Paragraph(f'Agreement with people on "{ranking.criterion}", from {answers}, in the same order as above:')
    return [opening, Cells(("Judge", "Kappa", "Cannot be told from number"), rows)]


def _ranges(places: list[int]) -> str:
    """Write places as ranges, such as 1, 2, 3, 5 as "1-3, 5"."""
    starts = [place for place in places if place - 1 not in places]
    ends = [place for place in places if place + 1 not in places]
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))


def _blind_spots_part(found: list[BlindSpots], budget: QuoteBudget) -> Part:
    blocks: list[Block] = []
    for spots in found:
        blocks.append(Paragraph(f'On "{spots.criterion}": {spots.finding}'))
        are_checks = any(each.check for each in spots.examples)
        title = f"{'Checks' if are_checks else 'Answers'} that all get wrong, where the labels may be at fault too"
        blocks += quotes_of(title, spots.examples, spots.total, budget)
    return Part(blocks, "Mistakes that the judges share", "evidence")


def _how_to_read(audit: Audit) -> Part:
    intervals = interval_note(audit.method.level)
    if any(each.split and each.split.level > audit.method.level for judge in audit.judges for each in judge.criteria):
        intervals += " Those of the gates are wider, to allow for earlier tries on these labels."
    if audit.rankings:
        intervals += " One judge is said to beat another only by more than picking the best of so many could explain."
    terms = _TERMS
    if any(each.checklist for judge in audit.judges for each in judge.criteria):
        terms += " On a checklist these are over checks, and the checks of one answer count as one group."
    return Part([Paragraph(terms), Paragraph(intervals)], "Reading the figures", "context")


def _limits(audit: Audit) -> list[str]:
    if any(each.slices for judge in audit.judges for each in judge.criteria):
        return [audit.scope]
    return [audit.scope, f"There are no slices. {Option('by', 'FIELD')} splits the results by any column of the items."]


def _method(audit: Audit) -> list[str]:
    method = audit.method
    lines = [f"{judge.judge}: {describe(judge.provenance)}" for judge in audit.judges if judge.provenance]
    if len(lines) < len(audit.judges):
        lines.append(NOT_RECORDED)
    settings = "; ".join(f"{key}: {' or '.join(values)}" for key, values in audit.output_settings.items())
    judgments = _POOLINGS[method.judgments].format("its judgments")
    labels = _POOLINGS[method.raters].format("its labels")
    return [
        *lines,
        f"How the answers were sampled: {settings or 'not recorded'}.",
        f"The labelled answers were {DESIGNS[method.label_design].description}.",
        f"For an answer, it compares {judgments} with {labels}. Seed {method.seed}.",
    ]


def _recap_of(judge: JudgeAudit) -> Headline:
    verdicts = "; ".join(f"{each.criterion}: {VERDICT_WORDS[each.verdict].lower()}" for each in judge.criteria)
    name = "" if judge.judge == UNNAMED_JUDGE else f"{judge.judge} - "
    return Headline(name + verdicts, VERDICT_TONES[judge.verdict])


def terminal_document(audit: Audit, quotes_in_place: int | None) -> Document:
    """Build the report for a terminal, which cannot fold evidence away.

    The evidence on several judges would bury the decision, so it is left out unless slices or examples were asked for.
    """
    whole = audit_document(audit, quotes_in_place=quotes_in_place)
    has_slices = any(part.asked for judge in audit.judges for each in judge.criteria for part in each.slices)
    if len(audit.judges) == 1 or has_slices or quotes_in_place:
        return whole
    revisions = wordings.detail_parts(audit.wordings, QuoteBudget.of(audit, quotes_in_place))
    more = (
        f"For one judge's evidence and examples, add {Option('judge', 'NAME')}. "
        f"For all of them, {Option('html', 'report.html')}."
    )
    closing = Part([Paragraph(audit.scope), Paragraph(more)], role="context")
    return replace(
        whole,
        parts=[*whole.brief().parts, uses.overview_part(_in_order(audit, _choice_of(audit))), *revisions, closing],
    )
