"""How a report ends: its limits, and how to make it again."""

from judgeaudit.core.wording import exact_percent
from judgeaudit.report.document import Block, Bullets, Part, Verbatim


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
