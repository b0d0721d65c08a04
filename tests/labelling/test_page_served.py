"""The page, with the `label` command's server behind it."""

import re
import subprocess
import sys

from judgeaudit import audit_judge, score_items
from tests.support.label_pages import FIRST_CHOICE, SECOND_CHOICE, answers, labels_in, table
from tests.support.labelling import labelling
from tests.support.tables import PAIRWISE, rubric, write
from tests.support.tabs import eventually
from tests.support.tunable import RUBRIC, spec
from tests.support.tunable import answers as tunable_answers

# Stands between the page and the real server. `meddle(path)` may hold a request up, or give a reply in its place.
MEDDLING = """
    const real = window.fetch;
    window.meddle = () => {};
    window.fetch = async (path, options) => (await window.meddle(path)) ?? real(path, options);
"""


def give(tab, keys):
    """Each key once its answer is there. Gives what each answer should now be labelled."""
    given = {}
    for key in keys:
        answer = tab.answer
        given[answer] = {"p": "pass", "f": "fail"}[key]
        tab.press(key)
    return given


def wait_until_saved(tab, count):
    eventually(lambda: tab.text("#progress"), f"{count} labelled".__eq__)
    tab.wait_for("#saving", "Saved to")


def reply_with(tab, status, error, to="label"):
    tab.run(MEDDLING)
    script = "const [status, error, to] = arguments; "
    script += "window.meddle = (path) => (path.startsWith(to) ? Response.json({ error }, { status }) : null)"
    tab.run(script, status, error, to)


def test_keys_mouse_and_touch_are_saved_and_a_reload_resumes_at_the_first_gap(tab, out):
    with labelling(out=out, **answers(200)) as address:
        first = tab.open(address).answer
        tab.type("cwhy\np")
        tab.press("ArrowRight")
        third = tab.answer
        tab.click(SECOND_CHOICE, times=2)
        fourth = tab.answer
        tab.tap(FIRST_CHOICE, times=2)
        tab.press("f", "u")
        wait_until_saved(tab, 3)
        assert labels_in(out) == {first: "pass", third: "fail", fourth: "pass"}
        assert {row["id"]: row["note"] for row in table(out) if row["note"]} == {first: "why"}
        assert (tab.run("return localStorage.length"), tab.warns_before_leaving()) == (0, False)
        tab.reload()
        assert tab.item == 2
        tab.press("l")
        assert tab.texts("#rows button")[:4] == ["1 ✓ labelled · note", "2 skipped", "3 ✓ labelled", "4 ✓ labelled"]
        assert len(tab.texts("#rows button")) <= 5


def test_a_pair_s_label_names_the_original_answer(tab, out):
    with labelling(out=out, **answers(30, "A", rubric(PAIRWISE), output_a="good", output_b="bad")) as address:
        tab.open(address)
        pressed = []
        for _ in range(10):
            pressed.append("a" if tab.answer == "good" else "b")
            tab.press(pressed[-1])
        wait_until_saved(tab, 10)
    assert (set(pressed), set(labels_in(out).values())) == ({"a", "b"}, {"A"})


def test_two_tabs_lose_nothing(tab, out):
    with labelling(out=out, **answers(50)) as address:
        given = give(tab.open(address), "pp")
        wait_until_saved(tab, 2)
        second = tab.another().open(address)
        assert second.item == 3
        second.press("ArrowRight")
        given |= give(second, "fff")
        wait_until_saved(second, 5)
        wait_until_saved(tab, 5)
        given |= give(tab, "pp")
        wait_until_saved(tab, 7)
    assert labels_in(out) == given


def test_a_slow_server_holds_nobody_up_and_nothing_is_called_saved_early(tab, out):
    with labelling(out=out, **answers(100)) as address:
        assert tab.open(address).item == 1
        tab.run(MEDDLING)
        tab.run("const gate = new Promise((open) => (window.release = open)); window.meddle = () => gate")
        given = give(tab, "pf" * 12)
        tab.press("ArrowLeft")
        given |= give(tab, "p")
        assert (tab.text("#progress"), tab.text("#saving")) == ("0 labelled", "Saving…")
        assert tab.warns_before_leaving()
        tab.run("window.release()")
        wait_until_saved(tab, 24)
    assert labels_in(out) == given


def test_an_answer_that_has_not_loaded_takes_no_label(tab, out):
    with labelling(out=out, **answers(100)) as address:
        assert tab.open(address).item == 1
        reply_with(tab, 503, "Busy.", to="rows")
        give(tab, "p" * 60)
        tab.press("f")
        assert "not taken" in tab.text("#status")
        tab.wait_for("#trouble", "Busy.")
        tab.run("window.meddle = () => {}")
        assert tab.item == 61
        wait_until_saved(tab, 60)


def test_a_full_disk_stops_the_rater_until_the_label_is_saved(tab, out):
    with labelling(out=out, **answers(20)) as address:
        assert tab.open(address).item == 1
        reply_with(tab, 503, "No space left.")
        given = give(tab, "f")
        assert "No space left." in tab.wait_for("#trouble", "NOT being saved")
        tab.press("p")
        assert (tab.item, tab.text("#progress")) == (2, "0 labelled")
        tab.run("window.meddle = () => {}")
        wait_until_saved(tab, 1)
        assert (labels_in(out), tab.text("#trouble")) == (given, "")


def test_a_refusal_is_shown_and_the_server_s_value_stands(tab, out):
    with labelling(out=out, **answers(20)) as address:
        give(tab.open(address), "p")
        wait_until_saved(tab, 1)
        reply_with(tab, 409, "Too late.")
        tab.press("ArrowLeft", "f")
        tab.wait_for("#notice", "item 1 was not saved: Too late.")
        tab.press("ArrowLeft")
        assert (tab.text("#choices [aria-pressed=true] b"), tab.warns_before_leaving()) == ("pass", False)


def test_another_server_on_the_same_port_costs_no_label(tab, out):
    given = answers(20)
    with labelling(out=out, **given) as address:
        give(tab.open(address), "p")
        wait_until_saved(tab, 1)
        reply_with(tab, 404, "Open the address that was printed.", to="")
        # In one go, so that no poll finds the trouble first.
        second = tab.run(
            "const id = document.querySelector('.answer .body').textContent;"
            "document.querySelector(arguments[0]).click(); return id",
            SECOND_CHOICE,
        )
        tab.wait_for("#trouble", "1 unsaved change")
        assert tab.warns_before_leaving()
        unsaved = tab.download(lambda: tab.click("#download"))
    assert labels_in(unsaved) == {second: "fail"}
    assert audit_judge(human=[out, unsaved], **given).judges[0].criteria[0].counts.labelled == 2


def test_a_stopped_server_is_announced_unasked_and_no_label_is_taken(tab, out):
    tab.resize(390, 720)
    with labelling(out=out, **answers(20)) as address:
        give(tab.open(address), "p")
        wait_until_saved(tab, 1)
    tab.wait_for("#trouble", "NOT being saved")
    tab.press("p")
    assert (tab.in_view("#trouble"), tab.item, tab.text("#progress")) == (True, 2, "1 labelled")


def test_kill_9_loses_no_label_that_was_shown_as_saved(tab, out, tmp_path):
    given = answers(200)
    scores, items = (write(tmp_path / f"{name}.csv", given[name]) for name in ("scores", "items"))
    command = [sys.executable, "-m", "judgeaudit", "label", scores, "--items", items, "--out", out, "--no-open"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+/", line)))
            labels = give(tab.open(address), "pf" * 3)
            wait_until_saved(tab, 6)
            labels |= give(tab, "pf" * 5)
        finally:
            server.kill()
    tab.wait_for("#trouble", "NOT being saved")
    shown_as_saved = int(tab.text("#progress").split()[0])
    assert labels_in(out).items() >= set(list(labels.items())[:shown_as_saved])
    unsaved = labels_in(tab.download()) if shown_as_saved < len(labels) else {}
    assert labels_in(out) | unsaved == labels


def test_the_settled_banner_leads_to_the_report(tab, out):
    items, _ = tunable_answers(400, error=0.02)
    run = score_items(items, RUBRIC, spec("reshuffler"), name="the-judge")
    earlier = [{"id": item["id"], "score": item["truth"]} for item in items[:390]]
    with labelling(run, out, human=earlier) as address:
        tab.open(address).wait_for("#outcome", "settled")
        assert tab.in_view("#outcome")
        assert "the-judge" not in tab.run("return document.documentElement.outerHTML")
        assert "Judge the-judge: TRUST" in tab.open(tab.of("#report", "it.href")).text("body")
        tab.reload()
        assert "Judge the-judge: TRUST" in tab.text("body")


def test_a_note_that_is_too_long_stays_in_its_box_until_it_is_shortened(tab, out):
    def write_note(text):
        tab.press("c")
        tab.run("const it = document.querySelector('#note'); it.value = arguments[0]; it.oninput()", text)
        tab.press("Enter")

    with labelling(out=out, **answers(20)) as address:
        assert tab.open(address).item == 1
        write_note("x" * 5001)
        tab.press("p")
        wait_until_saved(tab, 1)
        assert "item 1 is not saved: it has 5,001 characters. Shorten it to 5,000." in tab.text("#notice")
        tab.press("ArrowLeft")
        assert (tab.of("#note", "it.value.length"), tab.warns_before_leaving()) == (5001, True)
        write_note("😀" * 5000)
        eventually(lambda: table(out)[0]["note"], ("😀" * 5000).__eq__)
        assert tab.text("#notice") == ""


def test_a_reload_keeps_the_count_of_skipped_answers(chromium_tab, out):
    with labelling(out=out, **answers(20)) as address:
        tab = chromium_tab.open(address)
        assert tab.item == 1
        tab.press("ArrowRight", "p", "ArrowRight", "ArrowRight")
        wait_until_saved(tab, 1)
        tab.page.reload()
        assert (tab.item, tab.text("#skipped")) == (1, " · 3 skipped")


def test_an_old_address_or_an_early_report_is_answered_in_a_sentence(chromium_tab, out):
    with labelling(out=out, **answers(20)) as address:
        assert chromium_tab.open(f"{address}report").text("body").startswith("The report is not ready.")
        assert chromium_tab.open(f"{address[:-2]}/").text("body").startswith("This address is not in use.")
