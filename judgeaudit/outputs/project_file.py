"""Writes a new project's judgeaudit.toml, with a comment on each key."""

from collections.abc import Mapping

import tomli_w

_COMMENTS = {
    "items": "The answers to judge. The file may grow.",
    "rubric": "What the judge and your raters are asked.",
    "judge": (
        "The judge: a model, such as openai:MODEL, anthropic:MODEL or ollama:MODEL, or mock, which is\n"
        "# free and only simulates scores. The environment variable JUDGEAUDIT_JUDGE overrules this."
    ),
    "run": "Where the judge's replies are kept, so that none is paid for twice.",
    "human": "Where your labels are kept.",
    "sheet": "The sheet for labelling in a spreadsheet.",
    "column": "What each column of the items holds. Rows with an error and no answer are left out.",
}
_HEAD = "# Defaults for the commands that are run in this folder. A flag overrules them.\n"


def project_text(values: Mapping[str, str | list[str]]) -> str:
    comments = {key: f"# {text}\n" for key, text in _COMMENTS.items()}
    entries = (comments.get(key, "") + tomli_w.dumps({key: value}) for key, value in values.items() if value)
    return "\n".join([_HEAD, *entries])
