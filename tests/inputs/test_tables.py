"""Tables as people save them."""

import copy
import csv
import io
import shlex
import zipfile
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judgeaudit import InputError, ReadOptions, audit_judge, load_rubric
from judgeaudit.inputs import limits
from judgeaudit.inputs.items import read_items
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.table_source import read_table
from tests.support.tables import rows, rubric, write

CONTINUOUS = load_rubric(rubric({"type": "continuous", "min": 0, "max": 10}))
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

texts = st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters='\n\t,;"'), max_size=30)
records = st.lists(
    st.fixed_dictionaries(
        {
            "id": texts.map(lambda text: f"q{text}".strip()),
            "output": texts.map(lambda text: f"<{text}>"),
            "score": st.integers(0, 40).map(lambda n: n / 4),
        }
    ),
    min_size=1,
    max_size=6,
    unique_by=lambda record: record["id"],
)
habits = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from([",", ";", "\t", "xlsx"]),
        "newline": st.sampled_from(["\n", "\r\n"]),
        "case": st.sampled_from([str.lower, str.upper, lambda name: f" {name.title()} "]),
        **dict.fromkeys(["bom", "title", "blank_rows", "index", "comma", "quote_all"], st.booleans()),
    }
)


def save(folder, table, habit):
    header = [habit["case"](name) for name in ("id", "output", "score")]
    body = [
        [each["id"], each["output"], str(each["score"]).replace(".", "," if habit["comma"] else ".")] for each in table
    ]
    if habit["index"]:
        header, body = ["", *header], [[number, *cells] for number, cells in enumerate(body)]
    blank = [[""] * len(header), []] * habit["blank_rows"]
    grid = [*[["Labels, round 2; final"]] * habit["title"], *blank, header, *body[:1], *blank, *body[1:], *blank]
    if habit["delimiter"] == "xlsx":
        with xlsxwriter.Workbook(folder / "t.xlsx", {"strings_to_numbers": True}) as workbook:
            sheet = workbook.add_worksheet()
            for number, cells in enumerate(grid):
                sheet.write_row(number, 0, cells)
        return folder / "t.xlsx"
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if habit["quote_all"] else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=habit["delimiter"], lineterminator="\n", quoting=quoting).writerows(grid)
    (folder / "t.csv").write_text(text.getvalue(), "utf-8-sig" if habit["bom"] else "utf-8", newline=habit["newline"])
    return folder / "t.csv"


def content(source, options=None):
    options = options or ReadOptions()
    ratings = read_ratings(read_table(source, "human", options), CONTINUOUS, options).ratings
    return list(ratings.rows()), [item.output for item in read_items(source, options).values()]


@pytest.mark.slow
@reusing_files
@given(records, habits)
def test_a_table_reads_back_however_it_was_saved(tmp_path, table, habit):
    assert content(save(tmp_path, table, habit)) == content(table)


FRAGMENTS = [
    *b"id score criterion output latency input a 1 1e999 pass".split(),
    *b', ; " \\ud800 { } [ ] : null NaN "id" <<: &a *a - PK'.split(),
    b"\n",
    b" ",
    b"\0",
    b"\xff",
    b"\r",
]
GOOD = {
    "csv": b'id,score,output\na,1,"x"\nb,0,y\n',
    "jsonl": b'{"id": "a", "score": 1, "output": "x", "input": [{"role": "user", "content": "q"}]}\n',
    "json": b'[{"id": "a", "score": 1, "latency": 2, "settings": {"t": 1}}]',
    "yaml": b"name: r\ncriteria:\n- {name: q, question: Q, scale: {type: binary}, levels: {pass: Good}}\n",
}


@pytest.mark.slow
def test_any_bytes_give_a_result_or_an_input_error(tmp_path):
    outcomes = set()
    edit = st.tuples(st.integers(0, 90), st.integers(0, 9), st.sampled_from(FRAGMENTS) | st.binary(max_size=9))

    @settings(max_examples=300)
    @given(st.sampled_from([*GOOD, "xlsx"]), st.lists(edit, max_size=4))
    def try_edits(suffix, edits):
        data = GOOD.get(suffix, b"")
        for start, length, fragment in edits:
            data = data[:start] + fragment + data[start + length :]
        (path := tmp_path / f"any.{suffix}").write_bytes(data)
        try:
            result = load_rubric(path) if suffix == "yaml" else audit_judge(path, items=path)
        except InputError as error:
            assert "any." in str(error)
            assert data != GOOD.get(suffix), "a sound file was refused"
            outcomes.add((suffix, "refused"))
        else:
            assert result.model_dump_json()
            outcomes.add((suffix, "read"))

    try_edits()
    assert outcomes == {(suffix, outcome) for suffix in GOOD for outcome in ("read", "refused")} | {("xlsx", "refused")}


def test_a_comma_that_may_be_thousands_is_refused_unless_another_settles_it():
    with pytest.raises(InputError, match=r'row 1: the comma in "1,250" may mark decimals or thousands'):
        content(rows(["1,250", "2"]))
    assert [row.value for row in content(rows(["1,250", "0,5"]))[0]] == [1.25, 0.5]


@pytest.mark.parametrize(
    ("labels", "flag"),
    [
        (b"key,score\na,pass\nb,fail\n", "--column human.id=key"),
        (b"id,notes,Verdict\na,,pass\nb,,fail\n", "--column human.score=verdict"),
        (b"id,score\na,good\nb,fail\n", "--label good=pass"),
        (b"id,score\na,pass\nb,Wrong\n", "--label Wrong=fail"),
        (b"id,score\na,pass\nb,fail\nc,-1\n", "--missing -1"),
        (b"id,score,rater\na,pass,J\xf6\nb,fail,J\xf6\n", "--encoding human=cp1252"),
    ],
)
def test_an_error_shows_the_flag_that_mends_it(cli, labels, flag):
    Path("s.csv").write_text("id,score\na,pass\nb,fail\nc,pass\n")
    Path("h.csv").write_bytes(labels)
    refused = cli("audit", "s.csv", "--human", "h.csv")
    assert (refused.exit_code, flag in refused.stderr) == (2, True)
    accuracy = cli.json("audit", "s.csv", "--human", "h.csv", *shlex.split(flag))["judges"][0]["criteria"][0][
        "agreement"
    ]["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (1, 2)


def test_mapped_columns_reach_score(cli):
    write("i.csv", [{"id": "a", "Answer": "Paris", "output": "stale", "gold": "Paris"}])
    command = "score", "i.csv", "--rubric", "short-answer", "--judge", "mock", "--run", "r.db", "--dry-run"
    assert "--column items.reference=gold" in cli(*command).stderr
    prompt = cli(*command, "--column", "items.output=Answer", "--column", "reference=gold").stdout
    assert (prompt.count("Paris"), "stale" in prompt) == (2, False)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--column x", '--column "x" cannot be used'),
        ("--column thing.id=x", '"thing" is not a table'),
        ("--column scores.id=x", '--column names "x" for scores.id'),
        ("--encoding klingon", "--encoding klingon is unknown"),
        ("--encoding hex", "--encoding hex is unknown"),
        ("--label a=pass --label a=fail", '--label "a=fail" cannot be used'),
    ],
)
def test_a_bad_flag_exits_2(cli, flags, message):
    result = cli("audit", write("s.csv", rows([1])), *flags.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_data_frames():
    table = {"id": [1, 2, 3], "score": [1.0, None, 0.0]}
    frames = pd.DataFrame(table), pd.DataFrame(table).convert_dtypes().set_index("id"), pl.DataFrame(table)
    expected = audit_judge(rows(table["score"], id=table["id"]), rows(table["score"], id=table["id"]))
    assert all(audit_judge(frame, copy.copy(frame)) == expected for frame in frames)


def test_assert_trusted_fails_readably():
    audit_judge(rows([0, 1] * 50), rows([0, 1] * 50)).assert_trusted()
    with pytest.raises(AssertionError, match=r'(?s)judge: Do not trust on "score": It agrees.*Next: Read'):
        audit_judge(rows([0, 1] * 50), rows([1, 0] * 50)).assert_trusted()


def huge(path):
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)


def bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(6 * 10**7))


def far_corner(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
PAST_A_LIMIT = {
    "huge.csv": huge,
    "bomb.xlsx": bomb,
    "corner.xlsx": far_corner,
    "cell.csv": lambda path: path.write_text(f"id,score\na,{'x' * (limits.MAX_CELL_CHARACTERS + 1)}"),
    "wide.csv": lambda path: path.write_text(",".join(["id", *map(str, range(2000))])),
    "deep.json": lambda path: path.write_text("[" * 100_000),
    "deep.jsonl": lambda path: path.write_text(f'{{"id": {"[" * 100}{"]" * 100}}}'),
    "laughs.yaml": lambda path: path.write_text(LAUGHS),
    "loop.yaml": lambda path: path.write_text("name: &a [*a]"),
    "deep.yaml": lambda path: path.write_text("name: " + "[" * 5000),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(tmp_path, name):
    PAST_A_LIMIT[name](tmp_path / name)
    with pytest.raises(InputError, match="past the limit of"):
        (load_rubric if name.endswith("yaml") else audit_judge)(tmp_path / name)


def test_aliases_and_merge_keys_work(tmp_path):
    (tmp_path / "r.yaml").write_text(
        "name: r\ncriteria:\n- &a {name: a, question: Q, scale: {type: binary}}\n- {<<: *a, name: b}"
    )
    assert [(each.name, each.question) for each in load_rubric(tmp_path / "r.yaml").criteria] == [
        ("a", "Q"),
        ("b", "Q"),
    ]


def test_a_cover_sheet_is_passed_over_and_a_name_has_one_spelling(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as workbook:
        workbook.add_worksheet().write("A1", "Read me")
        sheet = workbook.add_worksheet()
        for number, cells in enumerate([("id", "judge", "score"), (1, "gpt", 1), (2, "GPT", 0), (3, "gpt", 1)]):
            sheet.write_row(number, 0, cells)
    (judge,) = audit_judge(tmp_path / "s.xlsx").judges
    assert (judge.judge, judge.criteria[0].counts.items) == ("gpt", 3)


@pytest.mark.parametrize(("other", "judges"), [("Zoe\u0308", {"Zoë"}), ("\uff3aoë", {"Zoë"}), ("Zoe", {"Zoë", "Zoe"})])
def test_a_name_is_the_same_however_unicode_writes_its_letters(tmp_path, other, judges):
    (tmp_path / "s.csv").write_text(f"id,judge,score\n1,Zoë,1\n2,{other},0\n3,Zoë,1\n", encoding="utf-8")
    assert {judge.judge for judge in audit_judge(tmp_path / "s.csv").judges} == judges
