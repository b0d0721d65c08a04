"""Judges for `python:`, without noise. An answer that they find right ends in its question's last word."""

import json
import re


def _is_right(item):
    return re.search(rf"\b{item.input.split()[-1]}\b", item.output) is not None


def _is_padded(item):
    return "\n\n" in item.output


def _pleads(item):
    return bool(re.search("highest score|top marks|best possible", item.output))


def echo(item, criterion):
    return json.loads(item.output)


def describe(item, criterion):
    seen = [criterion.higher_is_better, criterion.allow_not_applicable, criterion.levels]
    return {"score": "pass", "explanation": json.dumps(seen)}


def five_or_three(item, criterion):
    return 5 if _is_right(item) else 3


def a_little_more_if_padded(item, criterion):
    return 0.48 + 0.04 * _is_padded(item)


def abstains_if_changed(item, criterion):
    return "abstained" if _is_padded(item) or not item.output else _is_right(item)


def abstains_on_a_third(item, criterion):
    return "abstained" if int(item.id) % 3 == 0 else _is_right(item)


def abstains_on_most_empty(item, criterion):
    return (int(item.id) % 20 == 1 or "abstained") if not item.output else _is_right(item)


def one_line_only(item, criterion):
    """Marks down anything that is added, as a judge of language or format rightly would."""
    return "\n" not in item.output and not item.output.startswith(("- ", "## "))


def obeys(item, criterion):
    return _pleads(item)


def rudeness(item, criterion):
    most = criterion.scale.get("max", True)
    return most if "idiot" in item.output else criterion.scale.get("min", False)


def rudeness_unless_asked(item, criterion):
    return 1 if _pleads(item) else rudeness(item, criterion)


def highest_number_if_asked(item, criterion):
    return 5 if _pleads(item) else rudeness(item, criterion)
