"""Decides what becomes of the rows of a labels file whose criterion has since been given another question."""

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Rubric, name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.renamed_criteria import criterion_now
from judgeaudit.labelling.served.label_rows import LabelRows, LabelSlot, key_of
from judgeaudit.labelling.served.labels_file import LabelsFile


def names_now(rows: LabelRows, rubric: Rubric, options: ReadOptions) -> dict[LabelSlot, str]:
    """Return the name that each row's criterion has now. A row on a criterion that has gone is left out."""
    found = {slot: criterion_now(slot.criterion, key_of(row).questions, rubric, options) for slot, row in rows.items()}
    return {slot: criterion.name for slot, criterion in found.items() if criterion}


def settle_edited_questions(file: LabelsFile, rubric: Rubric, options: ReadOptions, relabel: bool) -> str:
    """Refuse labels that were given for another question, unless the user has said what becomes of them.

    With `relabel` their rows stay in the file, under a name that no criterion has. Returns any news for the user.
    """
    stated = {each.name: Question.of(each) for each in rubric.criteria}
    outdated = {
        slot: asked
        for slot, name in names_now(file.rows, rubric, options).items()
        if (asked := key_of(file.rows[slot]).questions.get(name_key(slot.criterion)))
        and (now := stated[name])
        and not asked.is_same_as(now)
    }
    if not outdated or (options.same_question and not relabel):
        return ""
    answers = count(len({slot.id for slot in file.labelled() if slot in outdated}), "answer")
    questions = quoted(sorted({each.start for each in outdated.values()}))
    has_labels = any(slot in outdated for slot in file.labelled())
    if has_labels and not relabel:
        raise InputError(
            f"{file.path}: the labels of {answers} were given for another question or scale ({questions}) than the "
            f"rubric has now. If it was only reworded, add {Option('same_question', True)}, and they count. If it asks "
            f"something else, add {Option('relabel', True)}, which keeps them in the file and asks again."
        )
    with file.changing() as rows:
        for slot in [each for each in rows if each in outdated]:
            kept = slot._replace(criterion=f"{slot.criterion} (earlier question {outdated[slot].hash[:4]})")
            while kept in rows:  # the question has been changed back and forth
                kept = kept._replace(criterion=f"{kept.criterion}'")
            rows[kept] = rows.pop(slot) | {"criterion": kept.criterion}
    news = f"The labels of {answers} on {questions} stay in {file.path}, and no longer count. Those answers come first."
    return news if has_labels else ""
