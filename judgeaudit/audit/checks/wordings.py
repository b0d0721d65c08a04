"""Sets each version of a judge against the one before it: what changed, and what that gained on the same answers."""

import difflib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from judgeaudit.audit.checks.examples import Example, are_errors, examples
from judgeaudit.core.item import excerpt
from judgeaudit.core.judge import Judge
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion, WorkedExample
from judgeaudit.core.scores import Scores, is_scored_alike, of_versions
from judgeaudit.core.split import Half
from judgeaudit.evidence.evidence import Study
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.estimate import Bools, Estimate
from judgeaudit.stats.gaps import kappa_lead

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


class Answers(Section):
    count: int
    ids: list[str]
    examples: list[Example]
    """This and `ids` are empty on the test half."""


class Revision(Section):
    """The step from one version to a later one."""

    criterion: str
    judge: str
    earlier: str
    edits: list[WordingEdit]
    half: Half | None
    """Only on the test half is the gain from labels that did not teach the wording."""
    before: Estimate
    after: Estimate
    gain: Estimate
    """These three are in the gated kappa, on the labelled answers that both scored and that neither was shown."""
    mended: Answers
    broken: Answers


def check_revisions(panels: list[Panel]) -> list[Revision]:
    """`panels` are of the versions on one criterion, the earliest first. Two current ones are rivals."""
    revisions = []
    for position, panel in enumerate(panels):
        outdated = [each for each in panels[:position] if not (each.judge.is_current and panel.judge.is_current)]
        earlier = max(reversed(outdated), key=lambda each: _kinship(each, panel), default=None)
        if earlier and (edits := edits_between(earlier.judge, panel.judge, panel.criterion.name)):
            revisions.append(_revision(earlier, panel, edits))
    return revisions


def _kinship(first: Panel, second: Panel) -> tuple[bool, bool]:
    """The same name counts for most, and then the same model and settings."""
    names = {panel.judge.version_of or panel.judge.name for panel in (first, second)}
    return len(names) == 1, first.judge.identity.setup == second.judge.identity.setup


def _revision(earlier: Panel, later: Panel, edits: list[WordingEdit]) -> Revision:
    unseen = ~later.catalog.among(earlier.history.seen | later.history.seen)
    shared = earlier.scored & later.scored & earlier.has_label & unseen
    if earlier.label_history.all_in_doubt or later.label_history.all_in_doubt:
        shared, lack = np.zeros_like(shared), "the labels are not evidence about both"
    else:
        lack = "they have no labelled answer in common"
    # The first wording on the test half is the baseline, so the second is the first try at a gain.
    after = later.labels_among(shared).at_use(max(earlier.use, later.use) - 1)
    before = replace(after, judge=earlier.scores[after.items])
    figures = dict.fromkeys(("before", "after", "gain"), Estimate.undefined(lack))
    was_wrong = is_wrong = np.zeros(0, dtype=bool)
    if after:
        figures = {
            "before": before.agreement.gated_kappa(),
            "after": after.agreement.gated_kappa(),
            "gain": kappa_lead(after.judge, before.judge, after.human, after.levels, after.sample),
        }
        was_wrong, is_wrong = are_errors(before, later.criterion), are_errors(after, later.criterion)
    shown = replace(later, half=later.half or earlier.half)
    return Revision(
        criterion=later.criterion.name,
        judge=later.judge.name,
        earlier=earlier.judge.name,
        edits=edits,
        half=shown.half,
        **figures,
        mended=_answers(shown, after[was_wrong & ~is_wrong].items),
        broken=_answers(shown, after[is_wrong & ~was_wrong].items),
    )


def _answers(panel: Panel, items: Bools) -> Answers:
    ids = panel.catalog.ids_of(items) if panel.shows_answers else []
    return Answers(count=int(items.sum()), ids=ids, examples=examples(panel, np.zeros(len(items)), items))


def revisions_of(scores: Scores, labels: Labels, settings: Settings) -> list[Revision]:
    return [
        revision
        for criterion in scores.rubric.criteria
        for revision in _on_criterion(criterion, scores, labels, settings)
    ]


def _on_criterion(criterion: Criterion, scores: Scores, labels: Labels, settings: Settings) -> list[Revision]:
    versions = {
        name: replace(version.where("criterion", {criterion.name}), rubric=version.rubric.with_only(own))
        for name, version in scores.versions.items()
        for own in version.rubric.criteria
        if own.name == criterion.name and is_scored_alike(own, criterion)
    }
    if len(versions) < 2:
        return []
    together = of_versions(replace(scores, versions=versions), list(versions))
    panels = Study(together, labels, settings).panels_to_audit(criterion)
    return check_revisions([panels[name] for name in versions if name in panels])
