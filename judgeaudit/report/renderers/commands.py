"""Finds the commands, flags and rubric keys that a sentence puts between backticks."""

import re

_COMMAND = re.compile(r"`((?:judgeaudit |--)[^`\n]*|gates|[a-z]+[_.][a-z_.]+(?:: \w+)?)`")


def split_at_commands(text: str) -> list[tuple[str, bool]]:
    """Its pieces, each with whether it is one. Other backticks, as in a user's text, stay as they are."""
    return [(piece, position % 2 == 1) for position, piece in enumerate(_COMMAND.split(text)) if piece]
