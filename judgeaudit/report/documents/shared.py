"""Builds the sentences and blocks that more than one kind of report uses."""

from dataclasses import replace

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import Format, count, decimal, exact_percent, listed, percent, points, signed
from judgeaudit.core.judge import DERIVED_PROVIDER, Provenance
from judgeaudit.core.probe import Dose, Probe
from judgeaudit.core.result import Verdict
from judgeaudit.core.scale import Scale
from judgeaudit.report.charts import Figure, Figures
from judgeaudit.report.document import Block, Bullets, Card, Note, Paragraph, Part, Tone, Verbatim
from judgeaudit.stats.estimate import Estimate

NOT_RECORDED = "The judge's model and settings are not recorded."

_MOST_QUOTES, _MOST_CHARACTERS = 150, 400_000
"""The most that one report quotes, however many judges and criteria it has."""

VERDICT_TONES: dict[Verdict, Tone] = {"trust": "good", "distrust": "bad", "inconclusive": "open"}


def limits_part(limits: list[str]) -> Part:
    return Part([Bullets(limits)], "Limits", "context")


def method_part(method: list[str], rubric: str, rubric_hash: str, hashes: dict[str, str], command: str | None) -> Part:
    read = ", ".join(f"{name} {digest}" for name, digest in {"rubric": rubric_hash, **hashes}.items())
    blocks: list[Block] = [Bullets([*method, f"The rubric is {rubric}. Hashes of what was read: {read}."])]
    if command:
        blocks.append(Verbatim(command))
    return Part(blocks, "How this was made", "context")


def interval_note(level: float) -> str:
    return (
        f'Each figure has its {exact_percent(level)} interval ("likely ... to ..."): the range that the true value '
        "could well be in, given so many cases."
    )


def command_part(command: str | None, title: str = "To make this again") -> Part:
    return Part([Verbatim(command)] if command else [], title, "context")


def gain_terms(gains: list[tuple[Estimate, Estimate, Estimate]], level: float | None = None) -> str:
    """Explain the terms in which these gains are given. Each is a kappa before, a kappa after, and the change."""
    interval = f" (its {exact_percent(level)} interval)" if level else ""
    shown = [[round(100 * each.point) for each in own] for own in gains if all(each.defined for each in own)]
    seems_off = any(abs(after - before - change) == 1 for before, after, change in shown)
    return (
        "Kappa measures how well the judge agrees with people: 0 is no better than guessing, and 1 is perfect. "
        f'"Likely" gives the range in which the true value probably lies{interval}.'
        f"{' Rounding can make a change look 0.01 off.' if seems_off else ''}"
    )


def gain_figures(original: str, improved: str, before: Estimate, after: Estimate, gain: Estimate) -> list[Figure]:
    figures = [
        Figure(f"Kappa of {original}", before, decimal, axis=(0, 1)),
        Figure(f"Kappa of {improved}", after, decimal, axis=(0, 1)),
        Figure("Change in kappa", gain, signed, axis=(-0.4, 0.4), marks=(0,)),
    ]
    return [figure for figure in figures if figure.estimate.defined]


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.6f}".rstrip("0")


def describe(made: Provenance) -> str:
    """Say in one line how a judge's scores were made: its model, settings, requests and cost."""
    if made.provider == DERIVED_PROVIDER:
        return f"Made from other judges' scores by recipe {made.judge_hash}."
    tokens = "unknown" if made.input_tokens is None else f"{made.input_tokens:,} in, {made.output_tokens or 0:,} out"
    parts = [
        f"Asked {made.asked}, served by {listed(list(made.served_models)) or 'an unnamed model'}",
        f"temperature {'provider default' if made.temperature is None else f'{made.temperature:g}'}",
        f"max tokens {made.max_tokens}" if made.max_tokens else "",
        f"request fields {made.params_text}" if made.params else "",
        f"replies as {listed(made.output_modes)}" if made.output_modes else "",
        count(made.repeats, "repeat"),
        f"{count(made.requests, 'request')}, {made.retries:,} of them retries",
        f"tokens {tokens}",
        f"cost {dollars(made.cost)}",
        "" if made.latency_median is None else f"latency median {made.latency_median:g} s, p95 {made.latency_p95:g} s",
        f"prompt {made.prompt_hash}",
        f"last judged {made.date}" if made.date else "",
    ]
    return "; ".join(filter(None, parts)) + "."


def model_changes(made: Provenance | None) -> list[Note]:
    """Return a warning if more than one model served the judge during the run."""
    if made is None or len(made.served_models) < 2:
        return []
    served = listed([f"{model} ({replies:,})" for model, replies in made.served_models.items()])
    return [Note("Mind", f"The model changed during the run, so these scores mix several judges: {served}.")]


def judge_name(name: str, mock: bool) -> str:
    return f"{name} (a mock: its scores are simulated)" if mock else name


def price_estimate(input_tokens: int, output_tokens: int, cost: float | None, kind: str) -> Paragraph:
    hint = f"; {Option('price', 'IN,OUT')} gives one" if cost is None else ""
    return Paragraph(
        f"Estimated tokens: {input_tokens:,} in and {output_tokens:,} out. Estimated {kind}: "
        f"{dollars(cost)}{hint}. "
        "A model that reasons before it answers writes many times more."
    )


def undecided(abstained: int, not_applicable: int) -> list[Block]:
    """Return a paragraph on the judgments that have no score but did not fail, if there are any."""
    counts = {"left to a person (abstained)": abstained, "not applicable": not_applicable}
    kinds = [f"{number:,} {words}" for words, number in counts.items() if number]
    return [Paragraph(f"With no score, but no failure: {listed(kinds)}.")] if kinds else []


def audit_next(run: str, split: str | None = None) -> list[Block]:
    """Return the advice to audit a run file, with a line that can be copied."""
    return [
        Paragraph("Next, check the judge against your own labels:"),
        Verbatim(Command("audit", run, human="LABELS.csv", split=split).line),
    ]


def probe_figures(probes: list[Probe], scale: Scale) -> Figures:
    return Figures(
        "Probes",
        [_probe_figure(probe, dose, scale) for probe in probes for dose in probe.doses],
        legend="Each changes one thing in an answer and asks again. The dashed lines mark what is tolerated.",
        quantity="Effect",
    )


def _probe_figure(probe: Probe, dose: Dose, scale: Scale) -> Figure:
    name = f"{probe.probe} {dose.dose}".strip()
    result = "exempt" if probe.exempt else dose.status
    if dose.expect == "fail":
        meaning = "of the answers that passed, the share that still do"
        return Figure(
            f"{name}, still pass", dose.effect, percent, meaning, axis=(0, 1), marks=dose.limits, result=result
        )
    if passes := dose.pass_rate:
        name, meaning = f"{name}, pass rate, points", "how far the share that passes moves"
        return Figure(name, passes.effect, points, meaning, axis=(-0.5, 0.5), marks=passes.limits, result=result)
    half = scale.width / 2 if scale.numeric else 0.5
    name, write = (name, signed) if scale.numeric else (f"{name}, points", points)
    return Figure(
        name, dose.effect, write, "how far the score moves", axis=(-half, half), marks=dose.limits, result=result
    )


def quotes_for_each(lists: int) -> int:
    """Return how many quotes each list may have, in a report with this many lists."""
    return max(1, _MOST_QUOTES // lists)


def characters_for_each(lists: int) -> int:
    """Return how many characters each list may quote, in a report with this many lists."""
    return _MOST_CHARACTERS // lists


def precise_percent(share: float) -> str:
    return f"{share:.1%}"


def score_format(scale: Scale) -> Format:
    return decimal if scale.numeric else precise_percent


def difference_format(scale: Scale) -> Format:
    return signed if scale.numeric else points


def card(tone: Tone, summary: str, warnings: list[str], next_step: str) -> Card:
    return Card(tone, summary, [Note("Mind", warning) for warning in warnings], Note("Next", next_step))


def with_shared_warnings_once(cards: list[Card]) -> list[Block]:
    """Return the cards, with any warning that is on all of them moved to after the last."""
    if len(cards) < 2:
        return [*cards]
    shared = [warning for warning in cards[0].warnings if all(warning in each.warnings for each in cards)]
    trimmed = [replace(each, warnings=[own for own in each.warnings if own not in shared]) for each in cards]
    return [*trimmed, *shared]


def notes_part(notes: list[str]) -> Part:
    return Part([Note("Note", note) for note in notes], role="caveat")
