"""However a stream is laid out in files, it gives the same result, or a message."""

import random
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from judgeaudit import InputError, monitor_judge, sample_for_labelling, score_items
from judgeaudit.evidence.periods import outlines
from tests.support import scoring
from tests.support.server import scored, serving
from tests.support.streams import Traffic, Year
from tests.support.tables import read, rows, write

YEAR = Year(Traffic(answers=80), {"errs": 0.5}, at=8, periods=11, first_labels=80, labels=40)


def week_of(row):
    return int(row["id"].split("-")[0])


def in_week(table, week):
    return [row for row in table if week_of(row) == week]


@pytest.fixture(scope="module")
def tables():
    return YEAR.tables()


@pytest.fixture(scope="module")
def plain(tables):
    result = monitor_judge(**tables, period="week")
    assert result.alarms
    return result


def figures(result):
    return [period.criteria for period in result.periods], [(each.kind, each.change) for each in result.alarms]


def test_periods_come_in_natural_order_whatever_the_rows(tables, plain):
    shuffled = {name: random.Random(0).sample(table, len(table)) for name, table in tables.items()}
    assert [period.period for period in plain.periods] == [str(week) for week in range(1, 12)]
    assert monitor_judge(**shuffled, period="Week") == plain


def test_dates_are_cut_into_weeks_from_monday(tables, plain):
    result = monitor_judge(**tables, period="time", every="week")
    assert (result.periods[1].period, figures(result)) == ("2025-01-13", figures(plain))
    months = monitor_judge(**tables, period="time", every="month")
    assert [period.period for period in months.periods] == ["2025-01", "2025-02", "2025-03"]


def test_data_frames_with_timestamps(tables, plain):
    frames = {name: pd.DataFrame(table) for name, table in tables.items()}
    frames["items"]["time"] = pd.to_datetime(frames["items"]["time"]).dt.tz_convert("Asia/Tokyo")
    assert figures(monitor_judge(**frames)) == figures(plain)


def test_a_gap_is_named_and_is_no_period(tables):
    result = monitor_judge(**{name: [row for row in own if week_of(row) != 3] for name, own in tables.items()})
    assert (len(result.periods), result.notes) == (10, ['Skipped 1 week with no scores ("2025-01-20").'])


def test_the_period_may_stand_beside_the_scores(tables, plain):
    scores = [row | item for row, item in zip(tables["scores"], tables["items"], strict=True)]
    assert figures(monitor_judge(scores, tables["human"], period="week")) == figures(plain)


def test_a_large_table_of_items_is_read_in_parts(cli, tmp_path, plain, monkeypatch):
    monkeypatch.setattr(outlines, "_READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(outlines, "_ROWS_AT_A_TIME", 70)
    YEAR.write(tmp_path)
    assert figures(monitor_judge("scores.csv", "human.csv", items="items.csv", period="week")) == figures(plain)


@pytest.mark.parametrize("ids_are_reused", [False, True])
def test_a_file_for_each_period(cli, tables, plain, ids_are_reused):
    flags = []
    for name, flag in (("scores", []), ("human", ["--human"]), ("items", ["--items"])):
        for week in sorted(range(1, 12), key=str):  # as a shell orders them
            own = [
                row | {"id": row["id"].split("-")[1]} if ids_are_reused else row for row in in_week(tables[name], week)
            ]
            flags += [*flag, write(f"{name}{week}.csv", own)]
    result = cli.json("monitor", *flags)
    assert [period["period"] for period in result["periods"]] == [f"scores{week}" for week in range(1, 12)]
    assert [(each["period"], each["kind"]) for each in result["alarms"]] == [
        (f"scores{each.period}", each.kind) for each in plain.alarms
    ]


def test_a_label_on_an_id_that_several_periods_use_is_not_guessed_at(cli):
    files = [write(f"week{week}.csv", rows([1, 0] * 5)) for week in (1, 2)]
    refused = cli("monitor", *files, "--human", write("h.csv", rows([1, 0] * 5)))
    assert (refused.exit_code, "are in several periods" in refused.stderr) == (2, True)
    result = cli.json("monitor", *files, "--human", "h.csv", refused.stderr.split()[-1])
    assert [period["criteria"][0]["counts"]["labelled"] for period in result["periods"]] == [10, 10]


def test_files_that_overlap_count_an_answer_once(tables, plain):
    parts = tuple([row for row in tables["scores"] if week_of(row) in weeks] for weeks in (range(8), range(5, 12)))
    assert figures(monitor_judge(parts, tables["human"], items=tables["items"], period="week")) == figures(plain)


def test_two_judges_of_the_same_answers_must_be_chosen_between(tables, plain):
    old = [row | {"judge": "old"} for row in tables["scores"] if week_of(row) < 8]
    shadowed = [row | {"judge": "new", "score": 0, "status": "ok"} for row in in_week(tables["scores"], 7)]
    new = [row | {"judge": "new"} for row in tables["scores"] if week_of(row) >= 8]
    given = tables | {"scores": old + shadowed + new, "period": "week"}
    with pytest.raises(InputError, match=r"with `judge`.*name each of them, the earlier first"):
        monitor_judge(**given)
    result = monitor_judge(**given, judge=["old", "new"])
    assert figures(result) == figures(plain)
    assert [(each.period, each.before, each.after) for each in result.judge_changes] == [("8", "old", "new")]
    assert len(monitor_judge(**given, judge="new").periods) == 5


def test_a_run_file_names_a_changed_setting_and_a_model_swapped_behind_it(tmp_path):
    with serving() as server:
        for week, (model, temperature) in enumerate([("m-jan", 0), ("m-jan", 0), ("m-feb", 0), ("m-feb", 1)], 1):
            server.respond = lambda request, model=model: replace(
                reply := scored(4), body=reply.body | {"model": model}
            )
            items = [{"id": f"{week}-{n}", "output": f"Answer {week}-{n}", "week": week} for n in range(4)]
            options = {"base_url": server.url, "temperature": temperature}
            score_items(items, scoring.rubric(), "openai:m", tmp_path / "run.db", **options)
    result = monitor_judge(tmp_path / "run.db", period="week")
    assert [period.answers for period in result.periods] == [4] * 4
    assert [(each.period, each.setting, each.before, each.after) for each in result.judge_changes] == [
        ("3", "model served", "m-jan", "m-feb"),
        ("4", "temperature", "0", "1"),
    ]
    assert "Audit the judge on answers from 4 on" in result.next_step


def test_scoring_the_past_again_does_not_rewrite_it(cli):
    items = [{"id": n, "output": f"Answer {n}", "week": 1 + n // 100, "mock_quality": 0.9} for n in range(300)]

    def score(upto, judge):
        score_items(items[:upto], scoring.rubric(), judge, "run.db", name="judge")
        return monitor_judge("run.db", period="week")

    score(100, "mock:leniency=-0.3")  # a draft, replaced before the watch began
    assert not score(200, "mock").alarms
    result = score(300, "mock:leniency=-0.5")
    assert [(alarm.kind, alarm.period) for alarm in result.alarms] == [("score", "3")]
    (note,) = result.notes
    assert not monitor_judge("run.db", period="week", **eval(f"dict({note.split('`')[1]})")).alarms
    (note,) = cli.json("monitor", "run.db", "--period", "week")["notes"]
    assert not cli.json("monitor", "run.db", "--period", "week", *shlex.split(note[note.index("--judge") :]))["alarms"]


@pytest.mark.parametrize(
    "names",
    [
        ["Q4 2025", "Q1 2026"],
        ["Week 52 2025", "Week 1 2026"],
        ["2025-W52", "2026-W01"],
        ["Dec 2025", "Jan 2026"],
        ["29.12.2025", "05.01.2026"],
        ["week of 29/12/2025", "week of 05/01/2026"],
        ["2025-12-29/2026-01-04", "2026-01-05/2026-01-11"],
        ["v1.9", "v1.10"],
        ["March", "April"],
    ],
)
def test_named_periods_come_in_the_order_of_time(cli, names):
    table = rows([1, 0] * 4, when=names[::-1] * 4)
    assert [period.period for period in monitor_judge(table, period="when").periods] == names
    if "/" not in names[0] and names[0][-1].isdigit():
        files = [write(f"{name}.csv", [row for row in table if row["when"] == name]) for name in names[::-1]]
        assert [period.period for period in monitor_judge(files).periods] == names


@pytest.mark.parametrize("names", [["W52", "W01"], ["Dec", "Jan"], ["Q4", "Q1"], ["29/12", "05/01"]])
def test_names_that_may_cross_a_years_end_are_refused(names):
    with pytest.raises(InputError, match="Put the year first"):
        monitor_judge(rows([1, 0] * 4, when=names * 4), period="when")


def test_files_that_are_typed_across_a_years_end_keep_their_order(cli):
    files = [write(f"w{week}.csv", rows([1, 0])) for week in (51, 52, 1)]
    assert [period.period for period in monitor_judge(files).periods] == ["w51", "w52", "w1"]


def test_one_id_in_two_periods_of_a_table_is_refused():
    table = [row for week in (1, 2) for row in rows([1, 0] * 4, week=week, repeat=week)]
    with pytest.raises(InputError, match='id "i00000" is in both 1 and 2'):
        monitor_judge(table, period="week")


def test_answers_that_nobody_scored_are_named(tables):
    scores = [row for row in tables["scores"] if week_of(row) < 11]
    (note,) = monitor_judge(scores, items=tables["items"], period="week").notes
    assert "80 items had no score, and went unwatched: 100% of those in 11." in note


@pytest.mark.parametrize("draws", [[[1], [2], [3]], [[1, 2, 3]]])
def test_each_periods_stratified_sheet_is_weighted_by_its_own_draw(cli, monkeypatch, draws):
    """Half of each sheet is the judge's few fails, so its own mean is far below the truth."""
    monkeypatch.setattr("judgeaudit.labelling.draw.band_shares", lambda sizes, _: dict.fromkeys(sizes, 0.5))
    tables = Year(Traffic(answers=600, good=0.9, fails=0), periods=3, first_labels=600, labels=600).tables()
    truth, sheets = {row["id"]: row["score"] for row in tables["human"]}, []
    for week, weeks in enumerate(draws):
        options = {"items": tables["items"], "where": {"week": weeks}, "stratify": True}
        sample_for_labelling(tables["scores"], n=80 * len(weeks), out=f"drawn{week}.csv", **options)
        sheets.append(write(f"{week}.csv", [row | {"score": truth[row["id"]]} for row in read(f"drawn{week}.csv")]))
    result = monitor_judge(tables["scores"], sheets, items=tables["items"], period="week")
    assert (result.alarms, result.notes) == ([], [])
    for period in result.periods:
        score = period.criteria[0].score
        assert (score.human.defined, score.corrected.low < 0.9 < score.corrected.high) == (False, True)


@pytest.mark.parametrize("flaw", [{"blind": "no"}, {}])
def test_labels_that_cannot_grade_the_judge_raise_no_alarm_and_hide_none(tables, flaw):
    labels = [row | flaw for row in tables["human"]]
    result = monitor_judge(**tables | {"human": labels}, period="week", label_design=None if flaw else "handpicked")
    assert "agreement" not in {alarm.kind for alarm in result.alarms}
    assert [lapse.code for lapse in result.lapses] == ["labels_unusable"]


def test_the_scores_are_not_their_own_labels(tables):
    with pytest.raises(InputError, match="compared with itself"):
        monitor_judge(tables["scores"], tables["scores"], items=tables["items"], period="week")


def test_where_keeps_some_of_the_answers(tables):
    result = monitor_judge(**tables, period="week", where="topic=billing")
    assert sum(period.answers for period in result.periods) == sum(row["topic"] == "billing" for row in tables["items"])


def test_an_answer_with_no_period_is_counted_in_a_note(tables):
    items = [row | {"week": None} if row["id"] == "2-5" else row for row in tables["items"]]
    assert monitor_judge(**tables | {"items": items}, period="week").notes == [
        'Left out 1 scored answer with no "week" ("2-5").'
    ]


@pytest.mark.parametrize(
    ("days", "flags", "message"),
    [
        (["01/02/2026", "01/03/2026"], "--period day --every week", 'i.csv, row 2: day "01/02/2026" is ambiguous'),
        (["2026-01-02", "soon"], "--period day --every week", 'i.csv, row 3: day "soon" is not a date'),
        (["2026-01-02", "2026-02-02"], "--period dya", 'no item has a "dya". Its fields are "day"'),
        (["2026-01-02", "2026-02-02"], "", "date or period with --period"),
        (["2026-01-02", "2026-02-02"], "--period day --accept 9", '--accept names "9", which is not a period'),
        (["2026-01-02", "2026-02-02"], "--period day --timezone Mars", "Give a name such as Europe/Paris"),
        ([f"2026-01-02T0{hour}:00" for hour in range(8)], "--period day", "If those are times, give --every"),
    ],
)
def test_bad_input_gets_a_message(cli, days, flags, message):
    write("s.csv", rows([1, 0] * 4))
    write("i.csv", rows([0] * 8, day=(days * 4)[:8]))
    result = cli("monitor", "s.csv", "--items", "i.csv", *shlex.split(flags))
    assert (result.exit_code, message in " ".join(result.stderr.split())) == (2, True), result.stderr


@pytest.mark.slow
def test_users_text_stays_text(cli, page):
    hostile = "<script>alert(1)</script> [/bold] {{7*7}} \x1b[31m"
    weeks = [f"{hostile}{n // 100}" for n in range(200)]
    write("s.jsonl", rows([1] * 100 + [0] * 100, week=weeks, criterion=hostile, judge=weeks))
    result = cli("monitor", "s.jsonl", "--period", "week", "--html", "r.html", "--markdown", "r.md")
    assert "\x1b" not in result.stdout + Path("r.html").read_text() + Path("r.md").read_text()
    assert "<script" not in Path("r.md").read_text()
    page.goto(Path("r.html").resolve().as_uri())
    assert (page.locator("script").count(), "<script>alert(1)" in page.text_content(".key")) == (0, True)


@pytest.mark.slow
def test_the_page_draws_each_line_with_its_alarm_and_fits_a_phone(cli, tmp_path, page):
    YEAR.write(tmp_path)
    for _ in range(2):  # a scheduled job replaces its last report
        assert (
            cli("monitor", "scores.csv", "--human", "human.csv", "--items", "items.csv", "--html", "r.html").exit_code
            == 0
        )
    page.set_viewport_size({"width": 390, "height": 720})
    page.goto(Path("r.html").resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".card").first.bounding_box()["y"] < 300
    errors = page.locator("svg[aria-label*='differs from']")
    assert errors.locator("polyline").get_attribute("points").count(",") == 11
    shaded, whole = errors.locator(".alarm rect").bounding_box(), errors.bounding_box()
    assert (shaded["x"] - whole["x"]) / whole["width"] == pytest.approx(7 / 11, abs=0.01)
