import pytest

from judgeaudit.core.groups import group_answers


@pytest.fixture
def only_given_groups(monkeypatch):
    """Earlier releases grouped no answers by their case or question, so their intervals can only be matched without."""
    monkeypatch.setattr(
        "judgeaudit.evidence.catalog.group_answers",
        lambda ties: group_answers([each._replace(case=None, question=None) for each in ties]),
    )
