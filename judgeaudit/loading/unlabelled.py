"""The answers that `label` may ask about."""

from collections.abc import Set

from judgeaudit.core.answer_record import answer_hash
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import quoted
from judgeaudit.loading.doubts import notes_on_doubts
from judgeaudit.loading.halves import recorded_keys
from judgeaudit.loading.sources import Sources, load_with_uses


def answers_to_label(sources: Sources, in_file: Set[str]) -> tuple[Scores, set[str]]:
    """Those that are scored, in the half, and not labelled elsewhere. `in_file` have rows in its own file."""
    scores, labels = load_with_uses(sources)
    if doubts := notes_on_doubts(labels):
        raise InputError(f"These labels could never settle a verdict, so start a new file without them. {doubts[0]}")
    labelled = set(zip(labels.ratings.id, labels.ratings.criterion, strict=True))
    asked = zip(scores.ratings.id, scores.ratings.criterion, strict=True)
    ids = {item_id for item_id, criterion in asked if item_id in in_file or (item_id, criterion) not in labelled}
    if half := sources.split or ("test" if recorded_keys(scores) else None):
        ids = scores.ids_in(half, ids)
    if not ids:
        raise InputError("There is no scored answer left to label. Score more with `judgeaudit score`.")
    if textless := sorted(each for each in ids if answer_hash(scores.items.get(each)) is None):
        raise InputError(f"{len(textless):,} of the answers have no text ({quoted(textless)}). Give them with --items.")
    return scores, ids
