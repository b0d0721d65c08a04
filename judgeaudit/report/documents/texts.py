"""Builds the reports of leakage and perplexity."""

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, exact_percent, figure, percent
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Document, Headline, Paragraph, Part, Quote, Quotes
from judgeaudit.stats.estimate import Estimate
from judgeaudit.texts.leakage import Duplicate, LeakageResult, Match
from judgeaudit.texts.perplexity import PerplexityResult, SystemPerplexity

_SHOWN = 5


def leakage_document(result: LeakageResult) -> Document:
    checked = count(result.items - result.without_text, "item")
    parts = []
    if result.against:
        leaked = Headline(f"Found a copy of {result.leaked or 'none'} of the {checked} in the files searched.")
        parts.append(Part([leaked]))
    for searched in result.against:
        skipped = f" ({searched.without_text:,} without text)" if searched.without_text else ""
        summary = Paragraph(f"{searched.file}: {count(searched.rows, 'row')}{skipped}, {len(searched.matches):,} found")
        matches = [_quote(f"{match.id} is in row {match.row}", match) for match in searched.matches]
        parts.append(Part([summary, *_first_few(matches)]))
    duplicated = Headline(f"Within the set, found a copy of {result.duplicated or 'none'} of the {checked}.")
    duplicates = [_quote(_ids(duplicate.ids), duplicate) for duplicate in result.duplicates]
    parts.append(Part([duplicated, *_first_few(duplicates)]))
    parts.append(Part([Paragraph(line) for line in _advice(result)], role="caveat"))
    return Document("Has the test set leaked?", parts)


def _quote(where: str, found: Duplicate | Match) -> Quote:
    if found.kind == "exact":
        return Quote(f"{where}: the same text", {"item": found.text})
    return Quote(f"{where}: {percent(found.similarity)} of the words", {"item": found.text, "copy": found.other_text})


def _first_few(quotes: list[Quote]) -> list[Block]:
    blocks: list[Block] = [Quotes("", quotes[:_SHOWN], essential=_SHOWN)]
    if len(quotes) > _SHOWN:
        blocks.append(Paragraph(f"And {len(quotes) - _SHOWN:,} more; {Option('json')} lists them all."))
    return blocks


def _ids(ids: list[str]) -> str:
    return ", ".join(ids[:_SHOWN]) + (f" and {len(ids) - _SHOWN:,} more" if len(ids) > _SHOWN else "")


def _advice(result: LeakageResult) -> list[str]:
    lines = []
    if result.without_text:
        lines.append(f'Not checked: {count(result.without_text, "item")} with no "{result.field}".')
    if result.leaked:
        lines.append("Drop the leaked items, or report their score apart: a model may have memorised them.")
    if result.duplicated:
        lines.append("Keep one of each duplicate, or give them one group: copies make intervals too narrow.")
    return [*lines, result.caveat]


def perplexity_document(result: PerplexityResult) -> Document:
    method = Paragraph(
        f"Each token counts once. Intervals are {exact_percent(result.level)}, over items. {result.caveat}"
    )
    return Document("Perplexity", [*(Part(_system(each)) for each in result.systems), Part([method], role="caveat")])


def _system(each: SystemPerplexity) -> list[Block]:
    name = each.system or "The model"
    if each.perplexity.value is None:
        return [Headline(f"{name} has no perplexity: none of its items has log-probabilities.")]
    headline = Headline(
        f"{name} has perplexity {_number(each.perplexity.value)}: it is as unsure of each token as if it chose "
        "among that many equally likely ones. Lower is surer."
    )
    rows: list[tuple[str, ...]] = [
        ("Perplexity", _figure(each.perplexity)),
        ("Mean negative log-likelihood", _figure(each.mean_nll)),
        ("Measured on", f"{count(each.tokens, 'token')} in {count(each.mean_nll.n, 'item')}"),
    ]
    if each.without_logprobs:
        rows.append(("Without log-probabilities", f"{count(each.without_logprobs, 'item')}, left out"))
    return [headline, Cells(("", ""), rows)]


def _number(value: float) -> str:
    return f"{value:.4g}"


def _figure(estimate: Estimate) -> str:
    if estimate.value is not None and estimate.low is None:
        return f"{_number(estimate.value)} ({estimate.reason})"
    return figure(estimate, _number)
