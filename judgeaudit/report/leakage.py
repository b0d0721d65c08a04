"""Leakage in the terminal."""

from judgeaudit.core.wording import count, percent
from judgeaudit.report.terminal import Terminal
from judgeaudit.texts.leakage import Duplicate, LeakageResult, Match

_SHOWN = 5


def print_leakage(terminal: Terminal, result: LeakageResult) -> None:
    checked = count(result.items - result.without_text, "item")
    if result.against:
        terminal.say(f"Found a copy of {result.leaked or 'none'} of the {checked} in the files searched.", "bold")
    for searched in result.against:
        terminal.say()
        skipped = f" ({searched.without_text:,} without text)" if searched.without_text else ""
        terminal.say(f"{searched.file}: {count(searched.rows, 'row')}{skipped}, {len(searched.matches):,} found")
        _examples(terminal, [(f"{match.id} is in row {match.row}", match) for match in searched.matches])
    if result.against:
        terminal.say()
    terminal.say(f"Within the set, found a copy of {result.duplicated or 'none'} of the {checked}.", "bold")
    _examples(terminal, [(_ids(duplicate.ids), duplicate) for duplicate in result.duplicates])
    terminal.say()
    if result.without_text:
        terminal.say(f'Not checked: {count(result.without_text, "item")} with no "{result.field}".')
    if result.leaked:
        terminal.say("Drop the leaked items, or report their score apart: a model may have memorised them.")
    if result.duplicated:
        terminal.say("Keep one of each duplicate, or give them one group: copies make intervals too narrow.")
    terminal.say(result.caveat)


def _ids(ids: list[str]) -> str:
    return ", ".join(ids[:_SHOWN]) + (f" and {len(ids) - _SHOWN:,} more" if len(ids) > _SHOWN else "")


def _examples(terminal: Terminal, found: list[tuple[str, Duplicate | Match]]) -> None:
    for where, each in found[:_SHOWN]:
        how = "the same text" if each.kind == "exact" else f"{percent(each.similarity)} of the words"
        terminal.say(f"{where}: {how}", indent=2)
        terminal.quote("item: ", each.text)
        if each.kind == "near":
            terminal.quote("copy: ", each.other_text)
    if len(found) > _SHOWN:
        terminal.say(f"And {len(found) - _SHOWN:,} more; --json lists them all.", indent=2)
