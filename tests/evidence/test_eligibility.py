"""What each purpose does with a label that can't grade the judge, and that no command gets labels another way."""

import ast
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import judgeaudit
from judgeaudit import InputError, Item, load_rubric
from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.core.split import half_of
from judgeaudit.evidence.eligibility import Exclusion, Purpose, why_left_out
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import LabelOrigin, Labels, Outgrown
from judgeaudit.evidence.settings import Settings
from tests.support.tables import rubric

IN_TEST_HALF = [each for each in map(str, range(40)) if half_of(each, None) == "test"]
IN_TUNE_HALF = next(each for each in map(str, range(40)) if half_of(each, None) == "tune")
GRADING = {Purpose.AUDIT, Purpose.CORRECT, Purpose.FIT, Purpose.TUNE, Purpose.MONITOR}
DROPPED_FOR = {
    Exclusion.NOT_BLIND: GRADING | {Purpose.REVIEW, Purpose.DECIDE, Purpose.NOTES},
    Exclusion.OTHER_QUESTION: GRADING | {Purpose.REVIEW, Purpose.DECIDE},
    Exclusion.OTHER_ANSWER: GRADING | {Purpose.REVIEW, Purpose.DECIDE, Purpose.NOTES},
    Exclusion.IN_PROMPT: {Purpose.CORRECT, Purpose.TUNE, Purpose.MONITOR},
    Exclusion.FITTED_ON: GRADING | {Purpose.REVIEW},
    Exclusion.TUNE_HALF: GRADING - {Purpose.TUNE} | {Purpose.CONTINUE},
    Exclusion.REGROUPED: GRADING,
    Exclusion.ROUTED: GRADING | {Purpose.REVIEW},
    Exclusion.LEFT_TO_PEOPLE: {Purpose.FIT, Purpose.TUNE},
    Exclusion.LOWEST: GRADING | {Purpose.CONTINUE},
    Exclusion.OUTGROWN: {Purpose.AUDIT, Purpose.CORRECT, Purpose.FIT},
}


def spoilt_by(exclusion):
    """Evidence in which one label has this fault and all the others have none, and that label's id."""
    spoilt = IN_TUNE_HALF if exclusion is Exclusion.TUNE_HALF else IN_TEST_HALF[0]
    ids, asked = list(dict.fromkeys([spoilt, *IN_TEST_HALF])), load_rubric(rubric())
    name, one = asked.criteria[0].name, frozenset([spoilt])
    other = RecordedHistory.asked(asked.criteria[0].model_copy(update={"question": "Something else?"}))
    origin = {
        Exclusion.NOT_BLIND: LabelOrigin(blind=False),
        Exclusion.OTHER_QUESTION: LabelOrigin(question=min(other.questions), other_question=True),
        Exclusion.OTHER_ANSWER: LabelOrigin(other_answer=True),
        Exclusion.ROUTED: LabelOrigin(routed=True),
        Exclusion.LEFT_TO_PEOPLE: LabelOrigin(routed=True),
        Exclusion.LOWEST: LabelOrigin(lowest=True),
    }.get(exclusion, LabelOrigin())
    record = {
        Exclusion.IN_PROMPT: {"in_prompt": one},
        Exclusion.FITTED_ON: {"fitted_on": one},
        Exclusion.TUNE_HALF: {"tuned_by": frozenset(["id"])},
        Exclusion.REGROUPED: {"tuned_by": frozenset(["id"]), "regrouped": one},
    }.get(exclusion, {})
    judged = [Rating(each, name, "j", 1.0) for each in ids]
    if exclusion is Exclusion.LEFT_TO_PEOPLE:
        judged[0] = judged[0]._replace(value=math.nan, status="abstained")
    judge = Judge("j", records={name: replace(RecordedHistory.asked(asked.criteria[0]), **record)})
    origins = np.array([origin, *[LabelOrigin()] * (len(ids) - 1)], object)
    labels = Labels(Ratings.from_rows(Rating(each, name, "rater", 1.0) for each in ids), origins)
    if exclusion is Exclusion.OUTGROWN:
        labels = replace(labels, outgrown=Outgrown(one, one))
    return Evidence(Scores(Ratings.from_rows(judged), asked, judges={"j": judge}), labels), spoilt


@pytest.mark.parametrize("purpose", Purpose)
@pytest.mark.parametrize("exclusion", Exclusion)
def test_only_the_spoilt_label_is_left_out_and_only_where_it_matters(exclusion, purpose):
    evidence, spoilt = spoilt_by(exclusion)
    criterion = evidence.scores.rubric.criteria[0]
    if purpose is Purpose.CONTINUE and Purpose.DECIDE in DROPPED_FOR[exclusion]:
        with pytest.raises(InputError, match="could never settle"):
            evidence.panels(criterion, purpose)
        return
    panel = evidence.panels(criterion, purpose)["j"]
    lost = set(panel.catalog.ids_of(~panel.has_label))
    assert lost == ({spoilt} if purpose in DROPPED_FOR[exclusion] else set())
    is_a_miss = exclusion is Exclusion.IN_PROMPT and purpose in (Purpose.AUDIT, Purpose.FIT)
    assert panel.catalog.ids_of(panel.counted_as_misses) == ([spoilt] if is_a_miss else [])


@pytest.mark.parametrize("exclusion", Exclusion)
def test_a_label_that_is_left_out_is_named_with_its_reason(exclusion):
    evidence, spoilt = spoilt_by(exclusion)
    purpose = Purpose.FIT if exclusion is Exclusion.LEFT_TO_PEOPLE else Purpose.CORRECT
    assert evidence.notes(purpose) == [f'Left out the labels of 1 answer ("{spoilt}"): {why_left_out(exclusion, "")}']


def test_a_history_is_whole_however_the_evidence_was_made():
    """Nothing is recorded here, and no reader has been near these scores."""
    asked = load_rubric(rubric(examples=[{"input": "2 + 2?", "output": "5", "score": "fail"}]))
    items = {str(n): Item(id=str(n), input=f"2 + {n}?", output="5") for n in range(500)}
    scores = Scores(Ratings.from_rows(Rating(each, asked.criteria[0].name, "j", 1.0) for each in items), asked, items)
    history = Evidence(scores, settings=Settings()).history("j", asked.criteria[0])
    assert (history.recorded.in_prompt, history.in_prompt, history.test_use) == (set(), {"2"}, 1)


def test_no_command_reaches_past_the_table():
    hidden = {"_labels", "_eligible", "_label_rows", "_first_rows", "read_labels", "eligible", "with_fit_origin"}
    package = Path(judgeaudit.__file__).parent
    files = [path for path in package.rglob("*.py") if path.relative_to(package).parts[0] != "evidence"]
    used = {
        (path.name, node.attr if isinstance(node, ast.Attribute) else node.name)
        for path in files
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.alias) or (isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self")
    }
    assert ("auditing.py", "panels") in used
    assert {each for each in used if each[1] in hidden} == set()
