"""A spreadsheet that has the file of `label` open, and saves it."""

import csv
import io
import random

import pytest

from judgeaudit import InputError, audit_judge, score_items
from judgeaudit.core.sheet import BLIND_SCORE_COLUMN
from judgeaudit.labelling.served.labels_file import LabelsFile
from tests.labelling.test_server import Rater
from tests.support.labelling import labelling
from tests.support.tables import read, write
from tests.support.tunable import RUBRIC, answers

ITEMS, _ = answers(40, error=0.02)


@pytest.fixture(scope="module")
def run():
    return score_items(ITEMS, RUBRIC, "mock")


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr("judgeaudit.labelling.served.labels_file._PAUSE", 0)
    return tmp_path / "labels.csv"


def saved(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader(), writer.writerows(rows)
    return text.getvalue().encode(encoding)


def passing(address, rows):
    rater = Rater(address)
    rater.ids(20)
    for row in rows:
        rater.give(row, "pass").raise_for_status()
    return rater


def scores(out):
    return "".join(row["score"][:1] or "-" for row in read(out))


@pytest.mark.parametrize("then", ["a label", "a poll", "Ctrl-C"])
@pytest.mark.parametrize("form", [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16")])
def test_a_stale_save_loses_neither_its_edits_nor_later_labels(run, out, form, then):
    results = []
    with labelling(run, out, results) as address:
        rater = passing(address, range(3))
        sheet = [row | {"mine": ""} for row in read(out)]
        passing(address, (3, 4)).give(0, "fail")
        sheet[0]["note"], sheet[1]["score"], sheet[2]["score"], sheet[2]["mine"] = "é; so", "fail", "", "later"
        out.write_bytes(saved(sheet, *form))
        if then == "a label":
            rater.give(5, "fail").raise_for_status()
        if then == "a poll":
            assert len(rater.state()["labels"]) == 5
    assert scores(out) == "ff-pp" + "f" * (then == "a label")
    assert (read(out)[0]["note"], read(out)[2]["mine"], results[0].notes) == ("é; so", "later", [])


def test_the_same_sheet_saved_again_brings_only_its_new_edits(run, out):
    with labelling(run, out) as address:
        rater, sheet = passing(address, range(3)), read(out)
        sheet[0]["score"] = sheet[1]["score"] = "fail"
        out.write_bytes(saved(sheet))
        passing(address, (0, 3))
        sheet[1]["score"], sheet[2]["score"] = "pass", "fail"
        out.write_bytes(saved(sheet))
        assert rater.state()["conflicts"] == ""
    assert scores(out) == "ppfp"


@pytest.mark.parametrize("column", ["score", "note"])
def test_a_conflict_is_kept_and_said_until_it_is_cleared(run, out, column, capsys):
    results = []
    with labelling(run, out, results) as address:
        rater, sheet = passing(address, (0, 2)), read(out)
        rater.give(1, "pass"), rater.client.post("note", json={"row": 1, "note": "pass"})
        sheet[1][column] = "fail"
        for _ in range(2):
            out.write_bytes(saved(sheet))
            assert sheet[1]["id"] in rater.state()["conflicts"]
    assert (read(out)[1][column], read(out)[1][f"conflicting_{column}"]) == ("pass", "fail")
    assert "conflicting_" in results[0].notes[0] and "changed the same cell" in results[0].to_markdown()
    assert capsys.readouterr().err.count("changed the same cell") == 1
    assert audit_judge(run, out).judges[0].criteria[0].counts.labelled == 3
    with labelling(run, out, results) as address:
        assert Rater(address).state()["conflicts"]
        if column == "score":
            passing(address, [1])
        else:
            out.write_bytes(saved([row | {"conflicting_note": ""} for row in read(out)]))
    assert results[1].notes == []


@pytest.mark.slow
def test_a_save_that_is_cut_anywhere_loses_no_label(run, out):
    with labelling(run, out) as address:
        passing(address, range(3)).client.post("note", json={"row": 1, "note": "é\nand more"})
        sheet = read(out)
        passing(address, [3])
    sheet[0]["score"] = "fail"
    history = out.with_name(".labels.csv.history")
    whole, recorded = saved(sheet), history.read_bytes()
    second_row, in_the_note = whole.index(b"\n", whole.index(b"\n") + 1) + 1, whole.index(b"and more")
    for size in sorted(
        {*range(0, len(whole), 7), whole.index(b"\n") + 1, second_row, in_the_note - 2, len(whole) - 2} - {in_the_note}
    ):
        history.write_bytes(recorded), out.write_bytes(whole[:size])
        rows = list(LabelsFile(out, [], lambda _: None).rows.values())
        assert [row["score"] for row in rows[1:]] == ["pass"] * 3 and rows[1]["note"] == "é\nand more"
        assert scores(out) == ("fppp" if size >= second_row - 2 else "pppp")
        assert not any(name.startswith("conflicting") for name in read(out)[0])


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_label_that_is_given_in_the_middle_of_a_save(run, out, share):
    with labelling(run, out) as address:
        passing(address, range(4))
        sheet = read(out)
        sheet[0]["score"] = sheet[3]["score"] = "fail"
        whole = saved(sheet)
        with out.open("wb", buffering=0) as file:
            file.write(whole[: int(share * len(whole))])
            passing(address, (4, 5))
            file.write(whole[int(share * len(whole)) :])
    assert scores(out) == "fppfpp"


def test_a_save_that_cannot_be_read_is_left_alone_until_it_is_saved_again(run, out):
    with pytest.raises(InputError, match=r"labels.csv: .*UTF-8.*puts back"), labelling(run, out) as address:
        passing(address, range(2))
        sheet = read(out)
        rater, sheet[0]["note"] = passing(address, [2]), "café"
        out.write_bytes(saved(sheet, encoding="cp1252"))
        assert rater.give(3, "pass").status_code == 503
    assert out.read_bytes() == saved(sheet, encoding="cp1252")
    out.write_bytes(saved(sheet))
    with labelling(run, out):
        assert (scores(out), read(out)[0]["note"]) == ("ppp", "café")


def test_a_stale_save_after_the_command_has_stopped(run, out):
    with labelling(run, out) as address:
        passing(address, range(2))
        sheet = read(out)
        passing(address, (2, 3))
    sheet[1]["score"] = "fail"
    out.write_bytes(saved(sheet))
    with pytest.raises(InputError, match=r"older copy.*2 answers"):
        audit_judge(run, out)
    with labelling(run, out):
        pass
    assert scores(out) == "pfpp" and audit_judge(run, out).judges[0].criteria[0].counts.labelled == 4
    out.write_bytes(saved(sheet)), out.with_name(".labels.csv.history").unlink()
    assert audit_judge(run, out).judges[0].criteria[0].counts.labelled == 2


def test_a_stale_save_does_not_make_labels_blind_again(out):
    few = score_items(ITEMS[:4], RUBRIC, "mock")
    with labelling(few, out) as address:
        passing(address, range(4))
        sheet = read(out)
    sheet[0]["score"] = "fail"
    out.write_bytes(saved(sheet))
    with pytest.raises(InputError, match="older copy"):
        audit_judge(few, out)
    with labelling(few, out):
        assert [row[BLIND_SCORE_COLUMN] for row in read(out)] == ["pass"] * 4


@pytest.mark.parametrize(
    ("kept", "left"), [([0, 2, 3], "pfp"), ([1, 2, 3], "ffp"), ([0, 1, 2], "pffp"), ([3, 2, 0], "pffp")]
)
def test_rows_stay_deleted_unless_the_save_may_have_been_cut_short(run, out, kept, left, capsys):
    with labelling(run, out) as address:
        rater = passing(address, [0])
        rater.give(1, "fail"), rater.give(2, "fail"), rater.give(3, "pass")
    sheet = read(out)
    write(out, [sheet[n] for n in kept])
    assert audit_judge(run, out).judges[0].criteria[0].counts.labelled == 3
    with labelling(run, out):
        assert scores(out) == left
    assert ("are put back" in capsys.readouterr().err) == (len(left) == 4)


@pytest.mark.parametrize(("typed", "stored"), [("7", "007"), ("ann", "ann")])
def test_a_rater_whose_name_is_changed_does_not_become_two(run, out, typed, stored):
    with labelling(run, out, rater="007") as address:
        passing(address, range(3))
        out.write_bytes(saved([row | {"rater": typed} for row in read(out)]))
    assert [row["rater"] for row in read(out)] == [stored] * 3


def test_a_file_from_before_rows_had_versions(run, out):
    with labelling(run, out) as address:
        passing(address, range(3))
    sheet = [{name: cell for name, cell in row.items() if name != "row_version"} for row in read(out)]
    write(out, sheet), out.with_name(".labels.csv.history").unlink()
    with labelling(run, out) as address:
        passing(address, [3]).give(0, "fail")
        sheet[1]["score"] = "fail"
        out.write_bytes(saved(sheet))
    assert scores(out) == "ffpp"


def test_removing_the_file_starts_afresh_but_not_while_the_command_runs(run, out):
    with labelling(run, out) as address:
        passing(address, range(2))
        out.unlink()
    assert scores(out) == "pp"
    out.unlink()
    with labelling(run, out) as address:
        passing(address, [0])
    assert scores(out) == "p"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_two_raters_and_a_spreadsheet_in_any_order(run, out, seed):
    draw, labels, notes = random.Random(seed), {}, {}
    with labelling(run, out, rater="ann") as one, labelling(run, out, rater="bob") as other:
        raters = {"ann": passing(one, [0]), "bob": passing(other, [0])}
        ids = {name: rater.ids(20) for name, rater in raters.items()}
        labels, sheet = {(name, own[0]): "pass" for name, own in ids.items()}, read(out)
        for step in range(60):
            name, row, label = draw.choice(list(raters)), draw.randrange(9), draw.choice(["pass", "fail"])
            if (act := draw.random()) < 0.55:
                raters[name].give(row, label).raise_for_status()
                labels[name, ids[name][row]] = label
            elif act < 0.9:
                edited = draw.choice(sheet)
                edited["note"] = notes[edited["rater"], edited["id"]] = f"note {step}"
                draw.shuffle(sheet)
                out.write_bytes(saved(sheet, draw.choice(",;")))
            else:
                passing(one, [0])
                labels["ann", ids["ann"][0]], sheet = "pass", read(out)
    rows = {(row["rater"], row["id"]): row for row in read(out)}
    assert {slot: row["score"] for slot, row in rows.items() if row["score"]} == labels
    assert {slot: row["note"] for slot, row in rows.items() if row["note"]} == notes
