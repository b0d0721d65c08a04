"""Each system's perplexity."""

from judgeaudit.core.wording import count, exact_percent, figure
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Document, Headline, Paragraph, Part
from judgeaudit.stats.estimate import Estimate
from judgeaudit.texts.perplexity import PerplexityResult, SystemPerplexity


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
