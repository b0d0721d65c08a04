"""Marking checks on the offline page and on the served one."""

import json

import pytest

from judgeaudit import audit_judge, compare_systems, sample_for_labelling
from tests.support.checklist_tasks import clarity_of, filled, judged, tasks, truth
from tests.support.label_pages import page_of, table
from tests.support.labelling import PageClient, labelling
from tests.support.tabs import eventually

pytestmark = pytest.mark.slow

CURRENT = '#checks [aria-current="true"]'
KEYS = {"met": "m", "unmet": "n"}


class Rater(PageClient):
    """Labels truthfully, through the requests that the page makes."""

    def label(self, count):
        """Gives what is open on the first answers, and returns the texts of the checks among it."""
        asked, given = [], self.state()["labels"]
        for number, row in enumerate(self.rows(count)):
            for place, part in enumerate(row["parts"]):
                if str(place) not in given.get(str(number), {}).get("scores", {}):
                    label = truth(part["check"]["text"]) if part["check"] else clarity_of(row["id"])
                    asked += [part["check"]["text"]] if part["check"] else []
                    body = {"row": number, "column": str(place), "label": label}
                    self.client.post("label", json=body).raise_for_status()
        return asked

    def wait_until_it_stops(self):
        return self.wait_for(lambda state: state["status"] != "labelling")["status"]


def verdicts(audit):
    return {each.criterion: (each.verdict, each.counts.labelled) for each in audit.judges[0].criteria}


def current_text(tab):
    return tab.text(f"{CURRENT} span[dir]")


def mark(tab, count):
    for _ in range(count):
        tab.press(KEYS[truth(current_text(tab))])


def test_forty_checks_are_marked_by_keyboard_with_a_way_back_and_survive_a_reload(tab, tmp_path):
    given = judged(tasks(2, checks=40))
    first = tab.open(page_of(tmp_path, given, 2)).answer
    assert len(tab.texts("#checks button")) == 40
    mark(tab, 24)
    tab.press(KEYS["met" if truth(current_text(tab)) == "unmet" else "unmet"], "ArrowLeft")
    assert current_text(tab).startswith("Point 25 ")
    mark(tab, 1)
    tab.reload()
    assert (tab.answer, current_text(tab)[:9], tab.in_view(CURRENT)) == (first, "Point 26 ", True)
    mark(tab, 15)
    assert (tab.item, tab.text("#progress")) == (2, "1 of 2 labelled")
    tab.press("ArrowLeft")
    assert (tab.answer, current_text(tab)[:9]) == (first, "Point 40 ")
    tab.press("s")
    mark(tab, 3)
    download = tab.download()
    assert all(row["score"] in ("", truth(row["check_text"])) for row in table(download))
    assert verdicts(audit_judge(human=download, **given))["requirements"][1] == 43


@pytest.mark.parametrize("size", [(1280, 720), (375, 667)])
def test_the_answer_the_check_and_its_buttons_are_in_view_and_a_check_stays_text(chromium_tab, tmp_path, size):
    items = tasks(1, checks=40)
    items[0]["checklist"][30]["requirement"] = text = "<img src=x onerror=alert(1)> </script> **bold**"
    page = page_of(tmp_path, judged(items), 1)
    assert "7.25" not in page.read_text()
    chromium_tab.resize(*size)
    tab = chromium_tab.open(page)
    tab.press(*"y0" * 15)
    assert (current_text(tab), tab.texts("#checks b")[:2]) == (text, ["met", "unmet"])
    assert all(map(tab.in_view, (".answer .body", CURRENT, "#choices", "#back")))


def test_a_page_that_is_drawn_again_keeps_each_label_with_its_wording(chromium_tab, tmp_path):
    items, tab = tasks(1), chromium_tab
    tab.open(page_of(tmp_path, judged(items, mixed=True), 1)).press("m", "n", "m", "4")
    first, second, third = items[0]["checklist"]
    items[0]["checklist"] = [{"requirement": "New."}, second, first, third | {"requirement": "Other words."}]
    tab.open(page_of(tmp_path, judged(items, mixed=True), 1))
    assert tab.texts("#checks b") == ["", "unmet", "met", "", "4"]


def test_a_half_marked_answer_outlasts_a_reload_and_a_restart(tab, out):
    given = judged(tasks(30, checks=5), mixed=True)
    with labelling(out=out, **given) as address:
        first = tab.open(address).answer
        mark(tab, 5)
        tab.press("3")
        second = tab.answer
        mark(tab, 2)
        eventually(lambda: tab.text("#saving"), lambda text: text.startswith("Saved"))
        tab.reload()
        assert (tab.answer, current_text(tab)[:8]) == (second, "Point 3 ")
    with labelling(out=out, **given) as address:
        assert (tab.open(address).answer, current_text(tab)[:8]) == (second, "Point 3 ")
        tab.press(*["ArrowLeft"] * 3)
        assert (tab.answer, tab.text("#question"), tab.text("#progress")) == (first, "Is it clear?", "1 labelled")
    assert [row["score"] for row in table(out) if row["score"]] == [
        truth(row["check_text"]) if row["check"] else "3" for row in table(out)[:8]
    ]


def test_the_verdict_on_the_page_is_that_of_a_later_audit_with_the_total(out):
    given, results = judged(tasks(40), mixed=True), []
    with labelling(out=out, results=results, **given) as address:
        rater = Rater(address)
        assert "7.25" not in json.dumps(rater.rows(40))
        rater.label(40)
        rater.wait_until_it_stops()
    assert verdicts(results[0].audit) == verdicts(audit_judge(human=out, **given))
    assert [size for _, size in verdicts(results[0].audit).values()] == [120, 40, 40]


@pytest.mark.parametrize("name", ["ann", "bob"])
def test_only_an_edited_check_is_asked_again_also_after_the_report(out, name):
    items = tasks(6)
    with labelling(out=out, rater="ann", **judged(items)) as address:
        Rater(address).label(6)
    assert all(row["blind_score"] for row in table(out))
    items[0]["checklist"][1]["requirement"] = "Other words."
    items[1]["checklist"].insert(0, {"requirement": "A new point."})
    items[2]["checklist"].reverse()
    items[3]["checklist"][0]["points"] = 8
    for expected in (["A new point.", "Other words."], []):
        with labelling(out=out, rater=name, **judged(items)) as address:
            assert sorted(Rater(address).label(6 if name == "ann" else 2)) == expected
    (found,) = audit_judge(human=out, **judged(items)).judges[0].criteria
    assert (found.counts.labelled, found.agreement.accuracy.value) == (19, 1)
    assert not found.labels.in_doubt


def test_what_a_sheet_lacks_is_asked_first_and_nothing_twice(out):
    items = tasks(20)
    sheet = [row | {"rater": "ann"} for row in filled(sample_for_labelling(n=5, **judged(items)).to_rows())]
    sheet[-1]["score"] = None
    next(item for item in items if item["id"] == sheet[0]["id"])["checklist"][0]["requirement"] = "Other words."
    with labelling(out=out, rater="ann", human=sheet, **judged(items)) as address:
        assert sorted(Rater(address).label(2)) == ["Other words.", sheet[-1]["check_text"]]
    assert verdicts(audit_judge(human=(sheet, out), **judged(items)))["requirements"][1] == 15


def test_a_comparison_takes_whole_checklists_under_opaque_ids(out):
    items = [
        item | {"id": f"{system}-{item['id']}", "system": system, "case": item["id"], "output": f"{system} {n % 2}"}
        for system in ("old", "new")
        for n, item in enumerate(tasks(6))
    ]
    items[6]["output"] = items[0]["output"]
    given, results = judged(items), []
    with labelling(out=out, results=results, baseline="old", **given) as address:
        rater = Rater(address)
        assert rater.state()["total"] == 10
        assert not any(row["id"].startswith(("old", "new")) for row in rater.rows(10))
        assert len(rater.label(10)) == 30
    assert results[0].comparison.decision == compare_systems(baseline="old", human=out, **given).decision
