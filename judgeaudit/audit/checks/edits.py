"""What differs between two versions of a judge."""

import difflib
from collections.abc import Iterator

from judgeaudit.core.excerpt import excerpt
from judgeaudit.core.judge import Judge
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import WorkedExample

_MOST_LINES, _LONGEST_LINE = 20, 400


class WordingEdit(Section):
    part: str
    """A key of the rubric, or `model`."""
    removed: list[str]
    added: list[str]
    """Lines. A worked example is named, and not quoted."""


def edits_between(before: Judge, after: Judge, criterion: str) -> list[WordingEdit]:
    old, new = _parts(before, criterion), _parts(after, criterion)
    edits = [_edit(part, old[part], new[part]) for part in old if old[part] != new[part]]
    if old["examples"] == new["examples"] and _examples(before, criterion) != _examples(after, criterion):
        edits.append(WordingEdit(part="examples", removed=[], added=[]))
    return edits


def _examples(judge: Judge, name: str) -> tuple[WorkedExample, ...]:
    criterion = judge.rubric and judge.rubric.find(name)
    return criterion.examples if criterion else ()


def _edit(part: str, old: list[str], new: list[str]) -> WordingEdit:
    removed, added = [], []
    matcher = difflib.SequenceMatcher(a=old, b=new, autojunk=False)
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            removed += old[old_start:old_end]
            added += new[new_start:new_end]
    return WordingEdit(part=part, removed=_shortened(removed), added=_shortened(added))


def _shortened(lines: list[str]) -> list[str]:
    shown = [excerpt(line, _LONGEST_LINE) or "" for line in lines[:_MOST_LINES]]
    return [*shown, f"[... {len(lines) - _MOST_LINES} more]"] if len(lines) > _MOST_LINES else shown


def _parts(judge: Judge, name: str) -> dict[str, list[str]]:
    """All that can change its replies, as lines."""
    assert judge.rubric and judge.provenance
    criterion, made = judge.rubric.find(name), judge.provenance
    assert criterion
    own = judge.rubric.prompt_for(criterion)
    texts = {
        "model": f"{made.asked}, with the settings {made.judge_hash}",
        "instructions": judge.rubric.instructions,
        "question": criterion.question,
        "levels": "\n".join(f"{label}: {text}" for label, text in criterion.rising_levels.items()),
        "guidance": criterion.guidance,
        "examples": "\n".join(_named(criterion.examples)),
        "shows": "\n".join(criterion.shows),
        "allow_not_applicable": str(criterion.allow_not_applicable).lower(),
        "template": own.template,
        "system": own.system,
        "score_pattern": own.score_pattern,
        "score_labels": "\n".join(f"{word}: {label}" for word, label in (own.score_labels or {}).items()),
    }
    return {part: (text or "").splitlines() for part, text in texts.items()}


def _named(examples: tuple[WorkedExample, ...]) -> Iterator[str]:
    for example in examples:
        length = sum(map(len, example.model_dump(exclude={"id", "score"}, exclude_none=True).values()))
        yield f"{' '.join((example.id or 'an answer').split())}, scored {example.score} ({length:,} characters)"
