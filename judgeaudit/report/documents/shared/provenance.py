"""How the scores were made, in words."""

from judgeaudit.core.provenance import DERIVED, Provenance
from judgeaudit.core.wording import count, listed
from judgeaudit.report.document import Note

NOT_RECORDED = "The judge's model and settings are not recorded."


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.6f}".rstrip("0")


def describe(made: Provenance) -> str:
    if made.provider == DERIVED:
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
    if made is None or len(made.served_models) < 2:
        return []
    served = listed([f"{model} ({replies:,})" for model, replies in made.served_models.items()])
    return [Note("Mind", f"The model changed during the run, so these scores mix several judges: {served}.")]


def judge_name(name: str, mock: bool) -> str:
    return f"{name} (a mock: its scores are simulated)" if mock else name
