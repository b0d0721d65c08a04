"""Labels and judges keep their history, and an exported table is audited no more kindly than its run."""

import random
from dataclasses import replace

import pytest

from judgeaudit import InputError, audit_judge, export_scores, probe_judge, score_items
from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.probe import Probe
from judgeaudit.stats.estimate import Estimate
from tests.support.tables import BINARY, FIVE, PAIRWISE, codes, drawn_sheet, read, rows, rubric, write

RIGHT = [n % 3 > 0 for n in range(150)]
ITEMS = [
    {"id": f"i{n:05}", "input": f"Question {n}?", "output": f"Item i{n:05} is {'right' if right else 'wrong'}."}
    for n, right in enumerate(RIGHT)
]
LABELS = rows(["pass" if right else "fail" for right in RIGHT])
JUDGES = "python:tests.evidence.test_history"


def exact(item, criterion):
    return "pass" if "right" in item.output else "fail"


def passes_nothing_said(item, criterion):
    return "fail" if "wrong" in item.output else "pass"


def lenient_out_of_five(item, criterion):
    return 5 if "right" in item.output else 2 if item.id[-1] in "012" else 3


def often_unreadable(item, criterion):
    return "hmm" if item.id.endswith("0") else exact(item, criterion)


def sometimes_wrong(item, criterion):
    return "pass" if item.id.endswith("0") else exact(item, criterion)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(judge, own_rubric=None, items=ITEMS, probe=None, out="scores.csv"):
    job = items, own_rubric or rubric(), judge if judge.startswith("mock") else f"{JUDGES}:{judge}", "run.db"
    score_items(*job, name="j")
    if probe:
        probe_judge(*job, name="j", probe=probe)
    export_scores("run.db", out)
    return out


def only(scores, labels=LABELS, **options):
    return audit_judge(scores, labels, **options).judges[0].criteria[0]


def reshuffled(path):
    """Sorted another way in a spreadsheet, with the first row lost."""
    table = read(path)[1:]
    random.Random(0).shuffle(table)
    return table


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "xlsx"])
def test_a_table_gives_the_whole_audit_of_its_run(suffix):
    table = exported("passes_nothing_said", probe="empty", out=f"scores.{suffix}")
    from_run, from_table = (audit_judge(each, LABELS, examples=0).judges[0] for each in ("run.db", table))
    assert (from_run.verdict, codes(from_run.criteria[0])[0]) == ("distrust", "probe_flagged")
    assert from_table == from_run


def test_a_conviction_survives_the_loss_of_the_row_with_its_figures(cli):
    table = write("edited.csv", reshuffled(exported("passes_nothing_said", probe="empty")))
    assert (only(table).verdict, codes(only(table))[0]) == ("distrust", "probe_flagged")
    printed = cli("audit", table, "--human", write("labels.csv", LABELS), "--html", "a.html", "--markdown", "a.md")
    assert "fails the empty probe" in printed.stdout


def test_a_table_from_elsewhere_has_no_history():
    table = read(exported("passes_nothing_said", probe="empty"))
    assert only([{"id": row["id"], "score": row["score"]} for row in table]).verdict == "trust"


def test_a_rubric_decides_on_exemptions_for_the_table_as_for_the_run():
    table = exported("passes_nothing_said", rubric(exempt_from=["empty"]), probe="empty")
    assert (only(table).verdict, only(table, rubric=rubric()).verdict) == ("trust", "distrust")


def test_stricter_gates_travel():
    table = exported("sometimes_wrong", rubric(gates={"tnr": 0.99}))
    assert only(table, rubric=rubric()).verdict == "trust"
    assert only(table).verdict == only("run.db").verdict == "distrust"


def test_the_scale_and_its_pass_mark_travel():
    table, labels = exported("lenient_out_of_five", rubric(FIVE, pass_at=3)), rows([5 if each else 2 for each in RIGHT])
    assert only(table, labels, rubric=rubric(FIVE)).verdict == "trust"
    assert codes(only(table, labels))[0] == codes(only(table, labels, scale="1-5"))[0] == "tnr_below_gate"


def test_groups_travel():
    table = exported("exact", items=[item | {"group": f"g{n % 2}"} for n, item in enumerate(ITEMS)])
    assert codes(only(table))[0] == codes(only("run.db"))[0] == "too_few_groups"


def test_failures_still_count_once_their_rows_are_deleted():
    scored = [row for row in read(exported("often_unreadable")) if row["status"] == "ok"]
    assert (only(scored).verdict, codes(only(scored))[0]) == ("inconclusive", "too_many_failed")


def test_position_bias_still_counts_with_one_order_deleted():
    pairs = [{"id": item["id"], "output_a": item["output"], "output_b": item["input"]} for item in ITEMS]
    table = read(exported("mock:position_bias=0.4", rubric(PAIRWISE), pairs))
    one_order = [row for row in table if row["order"] == "AB"]
    labels = [{"id": row["id"], "score": row["score"]} for row in one_order]
    for judgments in ("each", "consensus"):
        found = only(one_order, labels, judgments=judgments)
        assert (found.verdict, codes(found)[0]) == ("distrust", "position_bias")
    assert audit_judge(one_order).judges[0].mock


def test_the_answers_that_it_has_seen_travel():
    shown = {"input": ITEMS[3]["input"], "output": ITEMS[3]["output"], "score": "fail"}
    assert only(reshuffled(exported("exact", rubric(examples=[shown])))).seen.labelled == ["i00003"]


def test_tables_joined_under_one_name_keep_the_faults_of_both(tmp_path):
    faulty = read(exported("passes_nothing_said", probe="empty"))
    (tmp_path / "run.db").unlink()
    audit = audit_judge(read(exported("exact", out="second.csv"))[:100] + faulty[100:], LABELS)
    assert (audit.verdict, audit.judges[0].provenance) == ("distrust", None)
    assert "different models, settings or prompts" in audit.notes[0]


@pytest.mark.parametrize(
    ("column", "cell", "said"),
    [
        ("judge_history", '{"format":1,"sca', "judge_history is damaged"),
        ("judge_history", '{"format":2}', "newer format"),
        ("answer_history", "12", "answer_history is damaged"),
    ],
)
def test_damaged_history_is_refused_with_its_row(column, cell, said):
    table = read(exported("exact"))
    table[4][column] = cell
    with pytest.raises(InputError, match=f"edited.csv, row 6: .*{said}"):
        only(write("edited.csv", table))


def test_a_derived_judge_inherits_every_fault_and_only_shared_passes():
    def probe(name, status):
        return Probe(probe=name, status=status, exempt=False, effect=Estimate.undefined("-"), finding="", doses=[])

    first = RecordedHistory(in_prompt=frozenset("a"), probes=(probe("empty", "clear"), probe("padding", "clear")))
    second = RecordedHistory(in_prompt=frozenset("b"), probes=(probe("empty", "flagged"),), position_bias="First.")
    members = [Judge("one", records={"q": first}), Judge("two", mock=True, records={"q": second})]
    jury = Judge.derived("jury", members)
    assert (jury.derived_from, jury.mock) == (("one", "two"), True)
    assert jury.recorded("q") == replace(second, in_prompt=frozenset("ab"))


def test_labels_know_their_question_and_whether_they_were_blind():
    sheet = drawn_sheet(LABELS, 10, items=ITEMS, rubric=rubric(question="Is  it right?"))
    filled = [row | {"score": "pass", "blind": "no" if n < 3 else ""} for n, row in enumerate(sheet)]
    facts, bare = only(LABELS, filled, items=ITEMS).labels, only(list(LABELS)).labels
    assert (facts.questions, facts.in_doubt) == (
        ["Is it right?"],
        {"not_blind": sorted(row["id"] for row in sheet[:3])},
    )
    assert (bare.questions, bare.in_doubt) == ([], {})


@pytest.mark.parametrize("column", ["note", "explanation"])
def test_a_disagreement_shows_the_raters_note(column):
    audit = audit_judge(rows(["pass", "pass"]), rows(["pass", "fail"], **{column: ["", "The date is wrong."]}))
    assert [each.note for each in audit.judges[0].criteria[0].disagreements] == ["The date is wrong."]
    assert audit.notes == []


def test_a_criterion_may_be_called_note_or_blind():
    both = {"name": "r", "criteria": [{"name": name, "question": "So?", "scale": BINARY} for name in ("note", "blind")]}
    table = [{"id": "a", "note": "pass", "blind": "no"}]
    found = audit_judge(table, [table[0] | {"note": "fail"}], rubric=both).judges[0].criteria
    assert [(each.labels.compared, each.labels.in_doubt) for each in found] == [(1, {}), (1, {})]
    assert found[0].disagreements[0].note is None


def test_a_probe_that_fails_under_other_settings_withholds_trust_from_the_table_too():
    items = [item | {"mock_quality": int(right)} for item, right in zip(ITEMS, RIGHT, strict=True)]
    job = items, rubric(), "mock:noise=0,length_bias=0.25", "run.db"
    score_items(*job, temperature=0)
    pairs = [{"id": item["id"], "changed": item["output"], "original": "x", "expect": "lower"} for item in items]
    probe_judge(*job, pairs=pairs)
    export_scores("run.db", "scores.csv")
    for scores in ("run.db", "scores.csv", reshuffled("scores.csv")):
        assert (only(scores).verdict, codes(only(scores))[0]) == ("inconclusive", "probe_suspected")


def test_a_sheet_for_a_fault_that_may_not_apply_reads_back():
    own = rubric(higher_is_better=False, allow_not_applicable=True)
    words = {row["id"]: "no" if right else "yes" for row, right in zip(LABELS, RIGHT, strict=True)}
    sheet = [row | {"score": words[row["id"]]} for row in drawn_sheet(LABELS, 150, rubric=own)]
    sheet[0]["score"] = "not_applicable"
    found = only(LABELS, sheet, rubric=own)
    assert (found.verdict, found.agreement.kappa.value, found.counts.not_applicable) == ("trust", 1, 1)


def test_deleting_the_rows_that_it_got_wrong_earns_no_trust():
    table = read(exported("sometimes_wrong", rubric(gates={"tnr": 0.85})))
    kept = [row for row in table if row["id"][-1] not in "01"]
    assert only(table).verdict != "trust"
    assert (only(kept).verdict, codes(only(kept))[0]) == ("inconclusive", "scores_removed")
