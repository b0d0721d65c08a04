import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from judgeaudit import InputError, audit_judge
from judgeaudit.api.compare import compare_systems
from judgeaudit.api.sample import sample_for_labelling
from tests.support.tables import FIVE, items, read, rows, rubric, write

AWKWARD = ["007", "7", "1e5", "100000", "=1+1", "3-4", "TRUE", "12345678901234567890", "é|[/bold]", "a\x1b[31m"]
HOSTILE = ["=1+1", "\t=2+2", "@SUM(1)", "<script>", "<r><b</r>", "{{7*7}}", "a|b", "\x1b[2J", 'a,"b"\nc', "😀" * 20_000]
SCORES, ITEMS = (
    rows(["pass"] * 180 + ["fail"] * 20, explanation="because"),
    items(range(1, 201), topic=["a", "b"] * 100),
)
TRUTH = {row["id"]: row["score"] for row in SCORES}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fill(path, label=TRUTH.get, column="score"):
    return write(path, [row | {column: label(row["id"])} for row in read(path)])


def draw(n, out="sheet.csv", scores=SCORES, **options):
    sample_for_labelling(scores, n, out, **{"items": ITEMS} | options)
    return read(out)


def first(audit):
    return audit.judges[0].criteria[0]


def test_the_draw_is_seeded_shuffled_and_ignores_row_order():
    sheet = draw(30)
    assert sheet == draw(30, scores=SCORES[::-1], items=ITEMS[::-1]) != draw(30, seed=1)
    assert [row["id"] for row in sheet] != sorted(row["id"] for row in sheet)
    assert list(sheet[0]) == ["id", "output", "score", "sheet_key"]


def test_a_partly_filled_sheet_goes_back_without_notes():
    top = {row["id"] for row in draw(30)[:12]}
    audit = audit_judge(SCORES, fill("sheet.csv", lambda each: TRUTH[each] if each in top else ""), items=ITEMS)
    assert (first(audit).counts.labelled, audit.method.label_design, audit.notes) == (12, "random", [])


def test_ids_that_name_the_system_are_hidden_and_resolved():
    answers = [{"id": f"GPT_4-q{i}", "system": "gpt-4", "output": f"a{i}"} for i in range(9)]
    scores = [{"id": each["id"], "score": "pass"} for each in answers]
    sheet = draw(9, scores=scores, items=answers)
    assert "gpt" not in Path("sheet.csv").read_text().lower()
    assert len({row["sheet_key"][:12] for row in sheet}) == 9
    assert first(audit_judge(scores, fill("sheet.csv", lambda _: "pass"), items=answers)).counts.labelled == 9


def test_a_label_for_a_changed_answer_is_refused():
    changed = draw(10)[3]["id"]
    edited = [row | {"output": "new"} if row["id"] == changed else row for row in ITEMS]
    with pytest.raises(InputError, match=f'row 5: the answer of "{changed}" has changed'):
        audit_judge(SCORES, fill("sheet.csv"), items=edited)
    cleared = fill("sheet.csv", lambda each: "" if each == changed else "pass")
    assert first(audit_judge(SCORES, cleared, items=edited)).counts.labelled == 9
    assert "not checked for changes" in audit_judge(SCORES, cleared).notes[0]


@pytest.mark.parametrize(
    ("key", "said"), [("", "empty"), ("ja1_AAAAAAAA", "damaged"), ("ja2_AAAA", "damaged"), ("ja3_AAAA", "format 3")]
)
def test_a_key_that_cannot_be_read_is_named(key, said):
    with pytest.raises(InputError, match=f"row 1: .*{said}"):
        audit_judge(SCORES, [row | {"score": "pass", "sheet_key": key} for row in draw(3)])


def test_a_stratified_sheet_is_weighted_by_the_judge_that_drew_it():
    both = [row | {"judge": "drew"} for row in SCORES] + rows(["pass"] * 200, judge="lenient")
    sheet = draw(40, scores=both, stratify=True, judge="drew")
    assert Counter(TRUTH[row["id"]] for row in sheet) == {"pass": 35, "fail": 5}
    audit = audit_judge(both, fill("sheet.csv"), judge="lenient")
    assert audit.method.label_design == "stratified"
    assert (first(audit).score.corrected.value, first(audit).agreement.accuracy.value) == pytest.approx((0.9, 0.9))
    with pytest.raises(InputError, match="needed to weight"):
        audit_judge(both[200:], "sheet.csv")
    with pytest.raises(InputError, match="not a random one"):
        audit_judge(both, "sheet.csv", label_design="random")
    with pytest.raises(InputError, match="since changed"):
        audit_judge(rows(["fail"] * 100 + ["pass"] * 100, judge="drew"), "sheet.csv")


@pytest.mark.slow
def test_intervals_from_stratified_sheets_cover_for_another_judge():
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.85
    drew, other = (truth ^ (rng.random(400) < error) for error in (0.08, 0.2))
    scores = rows(drew.astype(int).tolist(), judge="drew") + rows(other.astype(int).tolist(), judge="other")
    estimates = []
    for seed in range(40):
        sheet = draw(60, scores=scores, items=None, stratify=True, judge="drew", seed=seed)
        labels = [row | {"score": int(truth[int(row["id"][1:])])} for row in sheet]
        estimates.append(first(audit_judge(scores, labels, judge="other")).score.corrected)
    assert sum(each.low <= truth.mean() <= each.high for each in estimates) >= 36
    assert np.mean([each.value for each in estimates]) == pytest.approx(truth.mean(), abs=0.015)


def test_a_top_up_skips_labels_and_keeps_the_strata():
    earlier = draw(10, stratify=True)
    later = draw(10, "more.csv", human=fill("sheet.csv"))
    assert len({row["id"] for row in earlier + later}) == 20
    for labels in (fill("more.csv"), ["sheet.csv", "more.csv"]):
        assert first(audit_judge(SCORES, labels)).score.corrected.value == pytest.approx(0.9)


def test_sheets_of_different_strata_are_not_mixed():
    scores = [{"id": each, "right": score, "kind": "pass"} for each, score in TRUTH.items()]
    for name in ("right", "kind"):
        draw(10, f"{name}.csv", scores, stratify=True, criterion=name)
        fill(f"{name}.csv", column=name)
    with pytest.raises(InputError, match="no one weighting"):
        audit_judge(scores, ["right.csv", "kind.csv"])


def test_a_sheet_drawn_from_a_part_says_so():
    draw(10, where="topic=a")
    assert '`where={"topic": ["a"]}`' in audit_judge(SCORES, fill("sheet.csv"), items=ITEMS).notes[0]
    assert audit_judge(SCORES, "sheet.csv", items=ITEMS, where="topic=a").notes == []


def test_a_second_rater_gets_a_sheet_of_their_own(cli):
    given = (write("scores.csv", SCORES), "--items", write("items.csv", ITEMS))
    result = cli.json("sample", *given, "--n", 50, "--out", "s.csv", "--second-rater", 0.4)
    assert [(file["sheet"], file["rows"]) for file in result["files"]] == [("s.csv", 50), ("s-rater2.csv", 20)]
    audit = cli.json("audit", *given, "--human", fill("s.csv"), "--human", fill("s-rater2.csv"))
    (criterion,) = audit["judges"][0]["criteria"]
    assert (criterion["counts"]["labelled"], criterion["humans"]["alpha"]["n"]) == (50, 20)
    assert "already has a label" in cli("audit", *given, "--human", "s.csv", "--human", "s.csv").stderr


def test_score_only_takes_a_sheet(cli):
    draw(7)
    Path("r.yaml").write_text("name: r\ncriteria: [{name: q, question: Good, scale: {type: binary}}]")
    answers = write("items.csv", [row | {"mock_quality": 1} for row in ITEMS])
    flags = ("--rubric", "r.yaml", "--judge", "mock", "--run", "run.db")
    assert cli.json("score", answers, *flags, "--only", fill("sheet.csv"))["scored"] == 7
    assert cli.json("sample", "run.db", "--n", 9, "--out", "next.xlsx")["drawn"] == 7


def test_only_an_unfilled_sheet_is_overwritten():
    named = {"name": "r", "criteria": [{"name": n, "question": "?", "scale": FIVE} for n in ("context", "tone")]}
    options = {"scores": [{"id": each, "context": 3, "tone": 3} for each in TRUTH], "rubric": named}
    assert draw(5, **options) != draw(6, **options)
    Path("mine.html").write_text("mine")
    kept = [fill("sheet.csv", lambda _: 4, "context"), write("items.csv", ITEMS), Path("mine.html")]
    before = [path.read_bytes() for path in kept]
    for paths in ({"out": "sheet.csv"}, {"out": "items.csv"}, {"out": "new.csv", "page": "mine.html"}):
        with pytest.raises(InputError, match="never overwritten"):
            draw(5, **paths, **options)
    assert before == [path.read_bytes() for path in kept]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--n", 0), "--n cannot be 0"),
        (("--second-rater", 2), "--second-rater cannot be 2"),
        (("--out", "s.txt"), "s.txt: the format is unknown"),
        (("--page", "p.html"), "--page: 5 of the drawn answers have no text"),
    ],
)
def test_bad_flags_write_nothing(cli, flags, message):
    result = cli("sample", write("scores.csv", SCORES), "--n", 5, "--out", "s.csv", *flags)
    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["scores.csv"]


def test_the_terminal_shows_names_as_text(cli):
    scores = write("scores.csv", rows(["pass"] * 5, judge="[/bold]\x1b[2J"))
    assert "[/bold]\\x1b[2J" in cli("sample", scores, "--n", 5, "--out", "s.csv", "--stratify").stdout


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
def test_a_sheet_saved_again_by_libreoffice_goes_back_whole(tmp_path):
    answers = [{"id": each, "output": text} for each, text in zip(AWKWARD, HOSTILE, strict=True)]
    scores = [{"id": each, "score": number % 5 + 1} for number, each in enumerate(AWKWARD)]
    given = {"items": answers, "rubric": rubric(FIVE, levels={1: "=1+1"})}
    order = [row["id"].strip() for row in draw(10, "plain.csv", scores, **given)]
    sample_for_labelling(scores, 10, "book.xlsx", **given)
    truth = {row["id"].replace("\x1b", "\\x1b"): row["score"] for row in scores}
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    subprocess.run([*office, "xlsx", "--outdir", "opened", "book.xlsx"], check=True, timeout=120)
    as_utf8 = "--infilter=CSV:44,34,76"
    subprocess.run([*office, "xlsx", as_utf8, "--outdir", "opened", "plain.csv"], check=True, timeout=120)
    write("filled.csv", [row | {"score": truth[row["id"].strip()]} for row in read("plain.csv")])
    subprocess.run([*office, "csv", "--outdir", "saved", "filled.csv"], check=True, timeout=120)
    assert "007" not in [row["id"] for row in read("saved/filled.csv")]
    returned = ["saved/filled.csv"]
    for name in ("plain", "book"):
        header, *cells = CalamineWorkbook.from_path(f"opened/{name}.xlsx").get_sheet_by_index(0).to_python()
        outputs = {str(row[1]).strip() for row in cells}
        assert {"=1+1", "=2+2", "@SUM(1)", "<r><b</r>", "\\x1b[2J"} <= outputs
        assert any(text.endswith("cut: 4,000 more characters]") for text in outputs)
        filled = zip(cells, order, strict=True)
        returned.append([dict(zip(header, row, strict=True)) | {"score": truth[each]} for row, each in filled])
    for labels in returned:
        audit = first(audit_judge(scores, labels, **given))
        assert (audit.counts.labelled, audit.agreement.accuracy.value) == (10, 1)


def test_compare_takes_a_sheet():
    answers = items(range(1, 201), system=["old", "new"] * 100, group=[f"q{i // 2}" for i in range(200)])
    sample_for_labelling(SCORES, 60, "sheet.csv", items=answers)
    (comparison,) = compare_systems(SCORES, baseline="old", items=answers, human=fill("sheet.csv")).comparisons
    assert comparison.corrected.value == pytest.approx(0)
