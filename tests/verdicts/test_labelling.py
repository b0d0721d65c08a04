"""Labels are never lost or wrongly called blind, and a stratified draw goes where it narrows the gates."""

import json
import re
from collections import Counter

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge, sample_for_labelling, score_items
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.sheet import SWAPPED_NOTE
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.labelling import band_shares, draw
from tests.labelling.test_server import ITEMS, TRUTH, Rater
from tests.support.label_pages import answers, labels_in, page_of, table
from tests.support.labelling import labelling
from tests.support.tables import BINARY, FIVE, PAIRWISE, codes, read, rows, rubric, write
from tests.support.tunable import RUBRIC, spec

OTHER = {"pass": "fail", "fail": "pass"}
PAIRS = answers(12, "A", rubric(PAIRWISE), output_a="good", output_b="bad")


@pytest.fixture(scope="module")
def run():
    return score_items(ITEMS, RUBRIC, spec("reshuffler"), name="the-judge")


def first(audit):
    return audit.judges[0].criteria[0]


def as_read(human, given):
    sources = Sources(given["scores"], human=human, items=given["items"], rubric=given["rubric"])
    return list(build_evidence(sources).labels(Purpose.DECIDE).ratings.rows())


def settle(rater, count=100):
    ids = rater.label(count)
    rater.wait_for(lambda state: state["status"] == "settled")
    return ids


def test_rows_skipped_on_the_offline_page_withhold_trust_until_they_are_labelled(tab, tmp_path):
    scores = rows(["pass", "fail"] * 40)
    given = {"scores": scores, "items": [{"id": row["id"], "output": row["score"]} for row in scores]}
    tab.open(page_of(tmp_path, given))
    truth = {row["id"]: row["score"][0] for row in scores}
    keys = [truth[row["id"]] for row in table(tmp_path / "sheet.csv")]
    tab.press(*("ArrowRight" if n % 4 == 1 else key for n, key in enumerate(keys)))
    tab.reload()
    assert tab.text("#skipped") == " · 20 skipped"
    assert "labels_passed_over" in codes(first(audit_judge(human=tab.download(), **given)))
    tab.press(*keys[1::4])
    assert audit_judge(human=tab.download(), **given).verdict == "trust"


def test_rows_of_a_larger_sample_that_were_never_reached_are_not_skipped(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(60), n=6)).press("p", "ArrowRight", *"pppp")
    tab.open(page_of(tmp_path, answers(60), n=60))
    filled = [bool(row["score"]) for row in table(tab.download())]
    assert filled == [True, False, True, True, True, True] + [False] * 54


def test_skipping_one_criterion_of_a_row_counts_as_skipping():
    scores = [{"id": row["id"], "one": row["score"], "two": row["score"]} for row in rows(["pass", "fail"] * 60)]
    truth = {row["id"]: row["one"] for row in scores}
    sheet = sample_for_labelling(scores, 120).to_rows()

    def verdicts(labels_two):
        labels = [
            row | {"one": truth[row["id"]], "two": truth[row["id"]] * labels_two(n)} for n, row in enumerate(sheet)
        ]
        return [each.verdict for each in audit_judge(scores, labels).judges[0].criteria]

    assert verdicts(lambda n: n % 3 > 0) == ["trust", "inconclusive"]
    assert verdicts(lambda n: n < 80) == ["trust", "trust"]


@pytest.mark.slow
def test_a_second_rater_checks_the_first_before_any_report_and_never_labels_what_it_quotes(run, out):
    results = []
    with labelling(run, out, rater="ann") as address:
        ann = Rater(address)
        for row, item_id in enumerate(ann.ids(160)):  # some slips, so that the report has answers to quote
            ann.give(row, OTHER[TRUTH[item_id]] if row % 40 == 0 else TRUTH[item_id])
    with labelling(run, out, results, rater="bob") as address:
        bob = Rater(address)
        state = bob.wait_for(lambda state: state["status"] != "labelling" or "held back" in state["message"])
        assert (state["status"], bob.client.get("report").status_code) == ("labelling", 409)
    assert results[0].audit is None and "held back" in results[0].to_markdown()
    with labelling(run, out, rater="bob") as address:
        bob = Rater(address)
        own = settle(bob, 80)
        coming = bob.ids(200) and bob.ids(400)
        report = bob.client.get("report").raise_for_status().text
        quoted = {each for each in coming[80:] if re.search(rf"\b{each}\b", report)}
        assert quoted and quoted <= {coming[row] for row in bob.state()["closed"]}
        assert {bob.give(coming.index(each), "pass").status_code for each in quoted} == {409}
    for file, human in ((out, None), (out.with_name("more.csv"), out)):
        with labelling(run, file, rater="Bob", human=human) as address:
            assert quoted.isdisjoint(Rater(address).ids(200) and Rater(address).ids(400))
    assert {row["id"] for row in read(out) if row["rater"] == "bob" and row["score"]} == set(own)
    assert audit_judge(run, out).verdict == "trust"


@pytest.mark.slow
@pytest.mark.parametrize("seen_in", ["page", "terminal"])
def test_having_seen_the_report_outlasts_the_sitting_and_the_blind_label_stands(run, out, seen_in):
    with labelling(run, out) as address:
        ids = settle(rater := Rater(address))
        if seen_in == "page":
            rater.client.get("report").raise_for_status()
            assert all(row.get("blind_score") == row["score"] for row in read(out))
    with labelling(run, out) as address:
        rater = Rater(address)
        assert [rater.give(0, label).status_code for label in (OTHER[TRUTH[ids[0]]], None)] == [409, 409]
        new = rater.ids(101)[100]
        assert [rater.give(100, label).status_code for label in (OTHER[TRUTH[new]], TRUTH[new])] == [200, 200]
    before = audit_judge(run, out)
    write(out, [row | {"score": OTHER[row["score"]]} if row["id"] in ids[:30] else row for row in read(out)])
    after = audit_judge(run, out)
    assert (after.judges, first(after).counts.labelled) == (before.judges, 101)
    assert "30 labels changed after" in after.notes[0]


def test_a_label_typed_in_for_an_answer_that_the_report_quoted_is_not_blind(out):
    given = answers(8)
    with labelling(out=out, **given) as address:
        Rater(address).ids(3), [Rater(address).give(row, "pass") for row in range(3)]
    write(out, [row | {"blind": "false" * (n == 0)} for n, row in enumerate(read(out))])
    assert "labels_not_blind" in codes(first(audit_judge(human=out, **given)))


def test_a_second_command_under_the_same_name_is_refused_and_another_name_is_not(out):
    given = answers(20)
    with labelling(out=out, **given) as address:
        Rater(address).ids(1), Rater(address).give(0, "pass")
        for name in ({}, {"rater": "RATER1"}):
            with pytest.raises(InputError, match="own name as `rater`"), labelling(out=out, **given, **name):
                pass
        with labelling(out=out, rater="bob", **given) as other:
            Rater(other).ids(1), Rater(other).give(0, "fail")
    assert [(row["rater"], row["score"]) for row in read(out)] == [("rater1", "pass"), ("bob", "fail")]


def test_two_people_s_pages_share_no_label_and_starting_again_clears_only_one(tab, tmp_path):
    pages = []
    for name in ("ann", "bob"):
        (tmp_path / name).mkdir()
        pages.append(page_of(tmp_path / name, answers(4)))
    tab.open(pages[0]).type("ppp")
    assert tab.open(pages[1]).text("#progress") == "0 of 4 labelled"
    tab.type("fl")
    tab.click("#restart")
    tab.click("#restart-yes")
    assert list(labels_in(tab.open(pages[0]).download()).values()) == ["pass"] * 3


def test_a_page_that_was_moved_offers_its_labels_and_keeps_what_was_skipped(chromium_tab, tmp_path):
    tab, page = chromium_tab, page_of(tmp_path, answers(4))
    tab.open(page).press("c", "x", "Enter", "p", "ArrowRight", "f")
    tab.open(page.rename(tmp_path / "moved.html"))
    assert "page.html) has 2 labels" in tab.text("#older")
    tab.click("#leave-older")
    assert (tab.text("#older"), tab.text("#progress")) == ("", "0 of 4 labelled")
    tab.reload()
    tab.click("#take-older")
    assert [(row["score"], row["note"]) for row in table(tab.download())][:3] == [("pass", "x"), ("", ""), ("fail", "")]


def test_labels_that_an_older_page_left_in_the_browser_are_offered(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(3)))
    data = json.loads(tab.of("#data", "it.textContent"))
    for kind, value in (("label", "fail"), ("note", "why")):
        name = f"judgeaudit-{kind}-{data['criteria'][0]['slot']}-{data['rowSlots'][1]}"
        tab.run("localStorage.setItem(arguments[0], arguments[1])", name, json.dumps({"value": value, "over": ""}))
    tab.reload()
    tab.click("#take-older")
    assert [(row["score"], row["note"]) for row in table(tab.download())] == [("", ""), ("fail", "why"), ("", "")]


def note_that_a_is_better(tab):
    for _ in range(10):
        assert tab.answer
        tab.type("cA\na")
    tab.press("ArrowLeft")
    for _ in range(4):
        assert tab.of("#note", "it.value") == "A"
        tab.press("ArrowLeft")


def check_notes(path):
    assert {(row.value, row.explanation) for row in as_read(path, PAIRS)} == {(1, "A"), (0, f"{SWAPPED_NOTE}A")}


def test_a_note_on_a_swapped_pair_says_so_offline(tab, tmp_path):
    note_that_a_is_better(tab.open(page_of(tmp_path, PAIRS)))
    check_notes(tab.download())


def test_a_note_on_a_swapped_pair_says_so_when_served_and_in_an_older_file(tab, out):
    with labelling(out=out, **PAIRS) as address:
        note_that_a_is_better(tab.open(address))
        tab.wait_for("#progress", "10 labelled")
    check_notes(out)
    assert {(row["score"], row["note"]) for row in read(out)} == {("A", "A"), ("B", f"{SWAPPED_NOTE}A")}
    check_notes(write(out, [row | {"note": "A"} for row in read(out)]))


@pytest.mark.parametrize("again", ["pass", "fail"])
def test_unsaved_labels_that_were_given_again_block_nothing(out, again):
    given = answers(20)
    with labelling(out=out, **given) as address:
        rater = Rater(address)
        shown = rater.client.get("rows", params={"start": 0, "count": 2}).json()["rows"]
        rater.give(0, again)
    lost = [{"id": row["id"], "score": "pass", "rater": "rater1", "sheet_key": row["key"]} for row in shown]
    unsaved = write(out.with_name("renamed.csv"), lost)
    for human in ([out, unsaved], [unsaved, out]):
        assert {row.id: row.value for row in as_read(human, given)} == {
            lost[0]["id"]: again == "pass",
            lost[1]["id"]: 1,
        }
        assert any("another label" in note for note in audit_judge(human=human, **given).notes) == (again == "fail")
    with labelling(out=out, human=unsaved, **given) as address:
        assert Rater(address).state()["total"] == 19
    with pytest.raises(InputError, match="already has a label"):
        audit_judge(human=[out, write(out.with_name("copy.csv"), read(out))], **given)


def test_a_tab_whose_server_has_stopped_does_not_ask_to_be_kept_open(tab, out):
    with labelling(out=out, **answers(20)) as address:
        assert tab.open(address).item == 1
        tab.run("window.fetch = () => new Promise((_, fail) => (window.stop = fail))")
        tab.press("p")
    tab.run("const fail = window.stop; window.fetch = () => Promise.reject(new TypeError()); fail(new TypeError())")
    said = tab.wait_for("#trouble", "1 unsaved change")
    assert "new address" in said and "keep it open" not in said


def test_raters_who_start_together_share_every_third_answer(out):
    given = answers(600)
    with labelling(out=out, rater="ann", **given) as ann, labelling(out=out, rater="bob", **given) as bob:
        ids = [Rater(address).ids(60)[:45] for address in (ann, bob)]  # the page asks for 60 before the first label
    assert 15 <= len(set(ids[0]) & set(ids[1])) <= 20


def test_the_shares_are_neyman_s_for_the_gated_figures():
    """The oracle differentiates textbook formulas numerically, for a judge with kappa 0.8 that fails 10%."""
    cells = np.array([[0.082, 0.018], [0.018, 0.882]])

    def figures(joint):
        judge, human = joint.sum(axis=1), joint.sum(axis=0)
        return np.array([(joint.trace() - judge @ human) / (1 - judge @ human), *(joint.diagonal() / human)])

    def spread(band):
        moved, fails = cells.copy(), cells[band, 0] / cells[band].sum()
        moved[band] += [1e-7, -1e-7]
        slopes = (figures(moved) - figures(cells)) / 1e-7 / (figures(cells) - [0.6, 0.7, 0.7])
        return cells[band].sum() * np.sqrt(fails * (1 - fails) * slopes @ slopes)

    shares = band_shares.band_shares({0: 100, 1: 900}, Rubric.model_validate(rubric(BINARY)).criteria[0])
    assert shares[0] == pytest.approx(spread(0) / (spread(0) + spread(1)), abs=0.002)


def drawn_by_score(scores, n, **options):
    sheet = sample_for_labelling(scores, n, stratify=True, **options).to_rows()
    return sheet, Counter(scores[int(row["id"][1:])]["score"] for row in sheet)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_worst_passing_band_gets_most_since_missed_failures_hide_there(lower_is_better):
    asked = rubric(FIVE, pass_at=3, higher_is_better=not lower_is_better)
    _, drawn = drawn_by_score(rows([1, 2, 3, 4, 5] * 200), 200, rubric=asked)
    assert drawn.most_common(1)[0][0] == 3
    assert drawn[2] > drawn[4] if lower_is_better else drawn[4] > drawn[2]


@pytest.mark.parametrize("way", ["human", "extend"])
def test_a_top_up_of_an_even_sheet_goes_to_the_passes_and_is_weighted_right(monkeypatch, way):
    scores = rows(["fail"] * 200 + ["pass"] * 1800)

    def filled(sheet):
        return [row | {"score": scores[int(row["id"][1:])]["score"]} for row in sheet]

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(draw, "band_shares", lambda sizes, _: dict.fromkeys(sizes, 0.5))
        even = filled(drawn_by_score(scores, 100)[0])
    more, drawn = drawn_by_score(scores, 200 if way == "extend" else 100, **{way: even})
    assert drawn == ({"fail": 51, "pass": 149} if way == "extend" else {"fail": 1, "pass": 99})
    labels = filled(more) if way == "extend" else [*even, *filled(more)]
    assert first(audit_judge(scores, labels)).score.corrected.value == pytest.approx(0.9)
