"""Who a derived judge is, who its members are, and which answers it knows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from judgeaudit.core.digest import digest
from judgeaudit.core.judge import History, Judge
from judgeaudit.core.provenance import DERIVED, Provenance
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.mend.criterion_recipe import MemberRecord
from judgeaudit.mend.jury import Jury
from judgeaudit.mend.recipe import Recipe


def member_record(jury: Jury, name: str) -> MemberRecord:
    panel = jury.panels[name]
    (judge_hash, prompt_hash), per_answer = panel.judge.identity, np.bincount(panel.judgments.item)
    return MemberRecord(
        judge_hash=judge_hash,
        prompt_hash=prompt_hash,
        judgments=int(np.median(per_answer[per_answer > 0])),
        signals=jury.opinions.signals_of(name),
        share=round(panel.scored.sum() / max(jury.scored.sum(), 1), 6),
    )


def texts_hash(scores: Scores, item_id: str) -> str | None:
    """The answer's hash and, after a colon, any of its input."""
    answer = scores.answer_hash(item_id)
    return answer and f"{answer}:{scores.input_hash(item_id) or ''}"


def known_answers(recipe: Recipe, scores: Scores) -> frozenset[str]:
    """Those that it was fitted on: by their texts under any id or, where those are not all known, by their id."""
    whole = {each for each in recipe.fitted_on.values() if each and not each.endswith(":")}

    def is_known(item_id: str) -> bool:
        now, then = texts_hash(scores, item_id), recipe.fitted_on.get(item_id)
        if now in whole:
            return True
        if item_id not in recipe.fitted_on:
            return False
        return not (now and then) or now.partition(":")[0] == then.partition(":")[0]

    return frozenset(filter(is_known, scores.ids))


def derived_scores(
    source: Scores, recipe: Recipe, ratings: Ratings, histories: Mapping[str, History], absences: Sequence[str] = ()
) -> Scores:
    """In place of the members' scores. The items and their records stay.

    With `absences` of its members, it is not the judge that the recipe's audit was of.
    """
    members = list(dict.fromkeys(name for step in recipe.criteria for name in step.members))
    judge = Judge(
        recipe.name,
        mock=any(step.history.mock for step in recipe.criteria) or any(source.judge(name).mock for name in members),
        provenance=_provenance(digest([recipe.hash, *absences]) if absences else recipe.hash),
        derived_from=tuple(members),
        histories=histories,
    )
    return replace(source, ratings=ratings, judges={judge.name: judge}, trials=(), words={})


def _provenance(own_hash: str) -> Provenance:
    """Its hashes let a saved audit vouch for this recipe's scores, and for no other's."""
    unknown = dict.fromkeys(Provenance.model_fields)
    known = {"judge_hash": own_hash, "prompt_hash": own_hash, "provider": DERIVED, "model": ""}
    no_calls = {"served_models": {}, "params": {}, "output_modes": [], "repeats": 1, "requests": 0, "retries": 0}
    return Provenance.model_validate(unknown | known | no_calls)
