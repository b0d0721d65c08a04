import re

import pytest

from judgeaudit import audit_judge
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.core.result import Section
from judgeaudit.report.document import Bullets, Card, Note
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.renderers.terminal import print_document
from tests.support.tables import items, rows


class Tone(Section):
    finding: str


class WithNewCheck(CriterionAudit):
    tone: Tone | None = None


@pytest.fixture(scope="module")
def audit():
    return audit_judge(rows([1, 0, 1, 1] * 5), rows([1, 0, 0, 1] * 5), items=items(range(1, 21)))


def with_criteria(audit, *criteria):
    judge = audit.judges[0].model_copy(update={"criteria": list(criteria)})
    return audit.model_copy(update={"judges": [judge]})


def with_tone(audit, tone):
    return with_criteria(audit, WithNewCheck(**dict(audit.judges[0].criteria[0]), tone=tone))


def findings(audit):
    (evidence,) = (part for part in audit_document(audit).parts if part.role == "evidence")
    return [line for block in evidence.blocks if isinstance(block, Bullets) for line in block.lines]


def test_a_new_checks_finding_is_shown_with_no_layout_of_its_own(audit):
    checked = with_tone(audit, Tone(finding="It prefers polite answers."))
    assert sorted(findings(checked)) == sorted([*findings(audit), "It prefers polite answers."])
    assert "It prefers polite answers." in checked.to_markdown()
    assert "It prefers polite answers." in checked.to_html()


@pytest.mark.parametrize("tone", [None, Tone(finding="")])
def test_a_new_check_with_nothing_to_say_adds_nothing(audit, tone):
    assert findings(with_tone(audit, tone)) == findings(audit)


def test_a_finding_that_is_there_already_is_not_repeated(audit):
    assert len(set(findings(audit))) == len(findings(audit))
    assert findings(with_tone(audit, Tone(finding=audit.judges[0].criteria[0].length.finding))) == findings(audit)


def test_a_warning_on_every_criterion_is_given_once(audit):
    criterion = audit.judges[0].criteria[0]
    criteria = [criterion.model_copy(update={"warnings": each}) for each in (["Both.", "First."], ["Both."])]
    (verdicts,) = audit_document(with_criteria(audit, *criteria)).brief().shown_parts
    assert [block.warnings for block in verdicts.blocks if isinstance(block, Card)] == [[Note("Mind", "First.")], []]
    assert verdicts.blocks[-1] == Note("Mind", "Both.")


def test_a_slices_row_fits_on_one_line_and_its_unscored_labels_are_counted(capsys):
    systems = ["instructgpt-zeroshot", "dpr"] * 200
    scores = rows([1, 0, 1, 1, 1, 0, 0, 0] * 50)
    scores[0] |= {"score": None, "status": "error"}
    answers = items([5] * 400, system=systems)
    print_document(audit_document(audit_judge(scores, rows([1, 0, 1, 1, 1, 0, 0, 1] * 50), items=answers, by="system")))
    printed = capsys.readouterr().out
    assert re.search(r"instructgpt-zeroshot +1.00 .* 199 +75% \[\d+%, \d+%\]", printed)
    assert "the labels come to: instructgpt-zeroshot 200." in " ".join(printed.split())
