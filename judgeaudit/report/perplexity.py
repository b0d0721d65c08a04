"""Perplexity in the terminal."""

from judgeaudit.core.wording import count, figure
from judgeaudit.report.terminal import Terminal
from judgeaudit.stats.estimate import Estimate
from judgeaudit.texts.perplexity import PerplexityResult


def print_perplexity(terminal: Terminal, result: PerplexityResult) -> None:
    for each in result.systems:
        name = each.system or "The model"
        if each.perplexity.value is None:
            terminal.say(f"{name} has no perplexity: none of its items has log-probabilities.", "bold")
            terminal.say()
            continue
        terminal.say(
            f"{name} has perplexity {_number(each.perplexity.value)}: it is as unsure of each token as if it chose "
            "among that many equally likely ones. Lower is surer.",
            "bold",
        )
        rows = [
            ("Perplexity", _figure(each.perplexity)),
            ("Mean negative log-likelihood", _figure(each.mean_nll)),
            ("Measured on", f"{count(each.tokens, 'token')} in {count(each.mean_nll.n, 'item')}"),
        ]
        if each.without_logprobs:
            rows.append(("Without log-probabilities", f"{count(each.without_logprobs, 'item')}, left out"))
        terminal.table(["", ""], rows)
        terminal.say()
    terminal.say(f"Each token counts once. Intervals are {result.level * 100:g}%, over items. {result.caveat}")


def _number(value: float) -> str:
    return f"{value:.4g}"


def _figure(estimate: Estimate) -> str:
    if estimate.value is not None and estimate.low is None:
        return f"{_number(estimate.value)} ({estimate.reason})"
    return figure(estimate, _number)
