"""A probe never displaces scores, and an id that is used again is noticed."""

import pytest

from judgeaudit import audit_judge, probe_judge, score_items
from judgeaudit.store import differences
from judgeaudit.store.read import read_run
from tests.support.scoring import items, query, rubric


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run.db"


def job(run, table=None, asked=None, judge="mock", **options):
    return {"items": table or items(6), "rubric": asked or rubric(), "judge": judge, "run": run, "name": "j"} | options


OTHERWISE = {
    "temperature: not given for the scores, 0.5 here": {"temperature": 0.5},
    "seed: 0 for the scores, 1 here": {"judge": "mock:seed=1"},
    "another wording": {"asked": rubric(question="Is it fine?")},
    'lacks "other"': {"asked": rubric(name="other")},
    "texts of 6 items": {"table": items(6, output="Edited.")},
    "differ from those that were scored": {"table": items(6, reference="New.")},
}


def scored(run):
    scores = read_run(run)
    return list(scores.ratings.rows()), scores.rubric, scores.items, scores.judge("j")


@pytest.mark.parametrize("said", OTHERWISE)
def test_a_probe_that_differs_says_so_and_leaves_the_scores(run, said):
    score_items(**job(run))
    before, otherwise = scored(run), job(run, **OTHERWISE[said], probe="empty", sample=2)
    foreseen, result = probe_judge(**otherwise, dry_run=True), probe_judge(**otherwise)
    assert foreseen.notes == result.notes and said in result.notes[0]
    assert [each.probe for each in result.criteria[0].probes] == ["empty"]
    assert (scored(run), read_run(run).replaced) == (before, set())
    assert probe_judge(**job(run, probe="empty")).notes == []


@pytest.mark.parametrize("said", OTHERWISE)
def test_scores_that_the_first_release_hid_are_read_again(run, monkeypatch, said):
    score_items(**job(run))
    before = scored(run)
    monkeypatch.setattr(differences, "_scored_otherwise", lambda *_: frozenset())
    probe_judge(**job(run, **OTHERWISE[said], probe="empty", sample=2))
    query(run, "UPDATE runs SET setup = json_remove(setup, '$.command')")
    assert scored(run) == before


@pytest.mark.parametrize("marked", [True, False])
def test_a_probe_under_earlier_settings_does_not_bring_their_scores_back(run, marked):
    score_items(**job(run, temperature=1))
    score_items(**job(run, temperature=0))
    probe_judge(**job(run, temperature=1, probe="empty"))
    if not marked:
        query(run, "UPDATE runs SET setup = json_remove(setup, '$.command')")
    assert read_run(run).judge("j").provenance.temperature == 0


def test_a_probe_may_still_bring_an_exemption(run):
    score_items(**job(run))
    assert probe_judge(**job(run, asked=rubric(exempt_from=["empty"]), probe="empty")).notes == []
    assert read_run(run).rubric.criteria[0].exempt_from == ("empty",)


@pytest.mark.slow
@pytest.mark.parametrize("otherwise", [{"temperature": 0.5}, {"table": items(150, reference="New.", mock_quality=0.5)}])
@pytest.mark.parametrize(("judge", "status"), [("mock:noise=0", "clear"), ("mock:length_bias=0.3", "flagged")])
def test_a_probe_that_differs_neither_clears_nor_convicts(run, otherwise, judge, status):
    def audited():
        return [(each.status, each.suspected) for each in audit_judge(run).judges[0].criteria[0].probes]

    alike = job(run, items(150, mock_quality=0.5), judge=judge)
    score_items(**alike)
    differing = job(run, **{"table": alike["items"], "judge": judge} | otherwise)
    assert probe_judge(**differing, probe="padding").criteria[0].probes[0].status == status
    assert audited() == ([] if status == "clear" else [("inconclusive", True)])
    probe_judge(**alike, probe="padding")
    assert audited() == [(status, False)]


@pytest.mark.parametrize(
    ("edit", "is_replaced"),
    [
        ({"output": "Another."}, True),
        ({"input": "Another?"}, True),
        ({"reference": "New.", "context": "New.", "topic": "new"}, False),
        ({"output": "Answer 0.\r\n"}, False),
    ],
)
def test_an_id_that_is_used_again(run, edit, is_replaced):
    assert score_items(**job(run)).notes == []
    edited = job(run, items(1, **edit))
    foreseen, result = score_items(**edited, dry_run=True), score_items(**edited)
    assert foreseen.notes == result.notes
    assert ["replaces 1 answer " in note and '"q0"' in note for note in result.notes] == [True] * is_replaced
    assert read_run(run).replaced == ({"q0"} if is_replaced else set())
    assert score_items(**edited).notes == []


def test_a_probe_replaces_answers_that_were_never_scored(run):
    probe_judge(**job(run, probe="empty"))
    assert "replaces 6 answers" in probe_judge(**job(run, items(6, output="Another."), probe="empty")).notes[0]
