"""What a command says of labels that it cannot use, and why it cannot."""

from judgeaudit.core.formatting import count
from judgeaudit.errors import InputError
from judgeaudit.evidence.labels import Doubt, Labels
from judgeaudit.inputs.table import quoted

_WHY_LEFT_OUT: dict[Doubt, str] = {
    "not_blind": "they began as the judge's scores. Draw a blind sheet with `judgeaudit sample`.",
    "other_question": "they were given for another question. If it was only reworded, give --same-question.",
    "other_answer": "their text has changed. If the labels are of the text that was scored, give --same-answers.",
}


def notes_on_doubts(labels: Labels) -> tuple[str, ...]:
    return tuple(
        f"Left out the labels of {count(len(ids), 'answer')} ({quoted(ids)}): {_why_left_out(labels, doubt)}"
        for doubt, ids in labels.ids_in_doubt().items()
    )


def _why_left_out(labels: Labels, doubt: Doubt) -> str:
    if doubt == "not_blind" and labels.way_out:
        return f"their raters may have seen the scores. Draw a blind sheet with `judgeaudit sample`. {labels.way_out}"
    return _WHY_LEFT_OUT[doubt]


def require_sound_labels(labels: Labels) -> None:
    """For a command that learns from them."""
    if not len(labels):
        raise InputError("There are no labels to fit to. Give them with --human, or a saved --recipe to apply.")
    if not len(labels.sound):
        raise InputError(f"No label can be fitted to: {_why_left_out(labels, next(iter(labels.ids_in_doubt())))}")
    if labels.sound.routed.all():
        raise InputError(
            "No label can be fitted to: they were routed to people, not drawn at random. Add the labels of a random "
            "sample (`judgeaudit sample`)."
        )
