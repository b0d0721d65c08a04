"""Who gave a score, which version of a scorer did, and which way it runs all survive the import from a platform."""

import json
import re
from collections import Counter

import pytest

from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources
from tests.inputs.importers.test_platforms import FILES, records, saved
from tests.support.platforms import VOUCHED, decision, read
from tests.support.tables import as_read, write

ANSWERS = [(f"t{number}", number % 2) for number in range(40)]


def langfuse(target, value, by_person=False, rater=None, metadata=None, **more):
    known = {"traceId": target, "name": "correct", "dataType": "NUMERIC", "value": value, "metadata": metadata}
    return known | {"source": "ANNOTATION" if by_person else "EVAL", "authorUserId": rater} | more


def mlflow(target, value, by_person=False, rater=None, metadata=None, **more):
    source = {"source_type": "HUMAN" if by_person else "LLM_JUDGE", "source_id": rater}
    assessment = {"assessment_name": "correct", "source": source, "feedback": {"value": value}, "metadata": metadata}
    return {"trace_id": target, "assessments": [assessment | more]}


def phoenix(target, value, by_person=False, rater=None, metadata=None, **more):
    known = {"span_id": target, "name": "correct", "result": {"score": value}, "metadata": metadata, "source": "APP"}
    return known | {"annotator_kind": "HUMAN" if by_person else "LLM", "identifier": rater} | more


def langsmith(target, value, by_person=False, rater=None, metadata=None, **more):
    source = {"type": "app" if by_person else "model", "user_name": rater, "metadata": metadata}
    return {"run_id": target, "key": "correct", "score": value, "feedback_source": source} | more


PLATFORMS = [langfuse, mlflow, phoenix, langsmith]


def rows(platform, **how):
    return [platform(target, value, **how) for target, value in ANSWERS]


def flipped(platform, **how):
    return [platform(target, 1 - value, **how) for target, value in ANSWERS]


def notes(scores):
    return " ".join(scores.notes)


@pytest.mark.parametrize(
    ("platform", "source", "how"),
    [
        (langfuse, "ANNOTATION", {"metadata": {"model": "prefill"}, "queueId": "q"}),
        (langfuse, "ANNOTATION", {}),
        (langfuse, "ANNOTATION", {"rater": "ann", "metadata": {"model": "prefill"}}),
        (mlflow, "HUMAN", {"rater": "openai:/gpt"}),
        (mlflow, "HUMAN", {"metadata": {"mlflow.assessment.scorerDigest": "sha256:ab"}}),
        (phoenix, "HUMAN", {"source": "API"}),
        (phoenix, "HUMAN", {"rater": "second", "metadata": {"model": "gpt"}}),
        (langsmith, "app", {"metadata": {"model": "gpt"}}),
    ],
)
def test_a_programs_score_is_no_label_until_the_user_says_so(cli, tmp_path, platform, source, how):
    path = saved(tmp_path, rows(platform) + rows(platform, by_person=True, **how))
    refusal = cli("audit", path, *VOUCHED)
    assert (refusal.exit_code, f"--label source:{source}=person" in refusal.stderr) == (2, True)
    with pytest.raises(InputError, match="Say which"):
        read(saved(tmp_path, rows(platform), "scores.json"), human=path)
    assert decision(cli, path, *VOUCHED, "--label", f"source:{source}=person")[0] == "trust"


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_named_persons_labels_need_no_question(cli, tmp_path, platform):
    path = saved(tmp_path, rows(platform) + rows(platform, by_person=True, rater="ann"))
    assert decision(cli, path, *VOUCHED)[0] == "trust"


@pytest.mark.parametrize("word", ["source:ANNOTATION", "source:ANNOTATION:correct"])
@pytest.mark.parametrize(("answer", "judges"), [("skip", {"Langfuse"}), ("judge", {"Langfuse", "prefill"})])
def test_an_answer_about_filled_in_scores_leaves_peoples_labels_alone(tmp_path, word, answer, judges):
    filled = rows(langfuse, by_person=True, metadata={"model": "prefill"})
    path = saved(tmp_path, rows(langfuse) + filled + rows(langfuse, by_person=True, rater="ann"))
    scores, labels = read(path, labels={word: answer})
    assert (set(scores.judge_names), Counter(labels.ratings.source)) == (judges, {"ann": 40})


def test_a_correction_that_an_evaluator_logged_with_its_score_is_asked_about(tmp_path):
    logged = {"metadata": {"__run": {}}, "correction": {"score": 1}, "created_at": "2026-03-02T10:00:00"}
    with pytest.raises(InputError, match="source:correction"):
        read(saved(tmp_path, rows(langsmith, **logged, modified_at="2026-03-02T10:00:00.002")))
    assert len(read(saved(tmp_path, rows(langsmith, **logged, modified_at="2026-03-03T08:00:00"))).labels) == 40


@pytest.mark.parametrize(
    ("platform", "first", "second", "raters"),
    [
        (langfuse, {"authorUserName": "Ann"}, {"authorUserName": "Bo"}, {"Ann", "Bo"}),
        (mlflow, {}, {}, {"human", "human 2"}),
        (phoenix, {}, {}, {"human", "human 2"}),
        (langsmith, {}, {}, {"human", "human 2"}),
        (phoenix, {"user_id": "key", "rater": "ann"}, {"user_id": "key", "rater": "bo"}, {"key@ann", "key@bo"}),
        (mlflow, {"metadata": {"reviewer": "ann"}}, {"metadata": {"reviewer": "bo"}}, {"ann", "bo"}),
        (
            langsmith,
            {"feedback_source": {"type": "app", "user_name": "Ann", "user_id": "1"}},
            {"feedback_source": {"type": "app", "user_name": "Ann", "user_id": "2"}},
            {"Ann@1", "Ann@2"},
        ),
    ],
)
def test_two_raters_keep_all_their_labels(tmp_path, platform, first, second, raters):
    given = rows(platform, by_person=True, **first) + flipped(platform, by_person=True, **second)
    scores, labels = read(saved(tmp_path, rows(platform) + given))
    assert Counter(labels.ratings.source) == dict.fromkeys(raters, 40)
    assert ("name no rater" in notes(scores)) == ("human" in raters)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_raters_later_label_replaces_the_earlier_and_that_is_said(tmp_path, platform):
    given = flipped(platform, by_person=True, rater="ann") + rows(platform, by_person=True, rater="ann")
    scores, labels = read(saved(tmp_path, rows(platform) + given))
    assert [(row.id, row.value) for row in labels.ratings.rows()] == ANSWERS
    assert "left out 40 labels that a rater of the same name replaced" in notes(scores)


def test_a_scorer_that_mlflow_saw_rewritten_is_two_judges():
    scores, labels = read(FILES / "mlflow-versions.jsonl")
    truth = {row.id: row.value for row in labels.ratings.rows()}
    matches = Counter(row.source for row in scores.ratings.rows() if row.value == truth[row.id])
    assert (len(scores.judge_names), matches) == (2, {"openai:/judge@1733c320": 6})


@pytest.mark.parametrize(
    ("platform", "key"),
    [
        (langfuse, "evaluator_version_id"),
        (langfuse, "job_configuration_id"),
        (mlflow, "mlflow.assessment.scorerVersion"),
        (phoenix, "prompt_version"),
        (langsmith, "scorer_version"),
        (langsmith, "rule_id"),
    ],
)
def test_another_version_is_another_judge_and_the_same_one_is_a_repeat(tmp_path, platform, key):
    def scored(*versions):
        given = [row for version in versions for row in rows(platform, metadata={key: version})]
        ratings = read(saved(tmp_path, given)).scores.ratings
        return len(set(ratings.source)), set(ratings.repeat)

    assert scored("1", "2") == scored("c" * 30 + "1", "c" * 30 + "2") == (2, {1})
    assert scored("1", "1") == (1, {1, 2})


def test_two_phoenix_scorers_that_call_one_model_are_two_judges(tmp_path):
    given = [row for name in ("old", "new") for row in rows(phoenix, identifier=name, metadata={"model": "gpt"})]
    assert set(read(saved(tmp_path, given)).scores.judge_names) == {"gpt@old", "gpt@new"}


def test_a_version_that_may_be_the_answers_own_splits_no_judge(tmp_path):
    given = [langfuse(target, value, metadata={"prompt_version": value}) for target, value in ANSWERS]
    assert read(saved(tmp_path, given)).scores.judge_names == ["Langfuse"]


def test_a_failed_call_counts_against_its_own_version(tmp_path):
    old, new = ({"mlflow.assessment.scorerDigest": f"sha256:{each * 64}"} for each in "ab")
    raised = {"source": {"source_type": "CODE", "source_id": "correct"}, "feedback": {"error": {"error_code": "X"}}}
    given = [*rows(mlflow, rater="gpt", metadata=old), *rows(mlflow, rater="gpt", metadata=new)]
    ratings = read(saved(tmp_path, [*given, mlflow("late", None, metadata=old, **raised)])).scores.ratings
    assert [row.source for row in ratings.rows() if row.status == "error"] == ["gpt@aaaaaaaa"]


@pytest.mark.parametrize("is_rewritten", [True, False])
def test_a_rewrite_between_two_files_stops_their_comparison(cli, tmp_path, is_rewritten):
    log = json.loads((FILES.with_name("files") / "inspect.json").read_text())
    saved(tmp_path, log, "old.json")
    log["eval"]["model"] = "another"
    if is_rewritten:
        log["eval"]["scorers"][0]["options"]["instructions"] = "Be lenient."
    saved(tmp_path, log, "new.json")
    for name, version in (("a.json", "1"), ("b.json", "2" if is_rewritten else "1")):
        saved(tmp_path, rows(mlflow, metadata={"mlflow.assessment.scorerVersion": version}), name)
    for files in (("old.json", "new.json"), ("a.json", "b.json")):
        assert ("not judged alike" in json.dumps(cli.json("compare", *files))) == is_rewritten


def pass_rates(path, **given):
    scores, labels = as_read(Sources(path, **given))
    return round(scores.ratings.value.mean(), 3), round(labels.ratings.value.mean(), 3)


def test_phoenixs_hallucinations_are_failures():
    assert pass_rates(FILES / "phoenix-minimize.json") == (0.667, 0.583)
    assert "lower is better" in notes(read(FILES / "phoenix-minimize.json").scores)


def mostly_ones(platform, **judges):
    """Three in four scores and labels are 1."""
    values = [(f"t{number}", int(number % 4 > 0)) for number in range(8)]
    return [platform(*each, **judges) for each in values] + [platform(*each, True, "ann") for each in values]


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize(("direction", "rate"), [("minimize", 0.25), ("maximize", 0.75), (None, 0.75)])
def test_a_scores_own_direction_is_followed_and_a_missing_one_is_named(tmp_path, platform, direction, rate):
    path = saved(tmp_path, mostly_ones(platform, metadata={"direction": direction}))
    assert pass_rates(path) == (rate, rate)
    assert bool(read(path).scores.assumptions) == (direction is None)


@pytest.mark.parametrize(
    ("platform", "config", "rate"),
    [
        (phoenix, {"type": "CONTINUOUS", "name": "correct", "optimization_direction": "MINIMIZE"}, 0.25),
        (phoenix, {"type": "CONTINUOUS", "name": "other", "optimization_direction": "MINIMIZE"}, 0.75),
        (langsmith, {"feedback_key": "correct", "is_lower_score_better": True}, 0.25),
        (langsmith, {"feedback_key": "correct", "is_lower_score_better": False}, 0.75),
    ],
)
def test_a_configs_direction_is_followed(tmp_path, platform, config, rate):
    assert pass_rates(saved(tmp_path, [*mostly_ones(platform), config])) == (rate, rate)


@pytest.mark.parametrize(
    ("words", "direction", "rate"),
    [
        (("yes", "no"), "maximize", 0.75),
        (("yes", "no"), "minimize", 0.25),
        (("no", "yes"), "minimize", 0.25),
        (("pass", "fail"), "minimize", 0.25),
    ],
)
def test_the_direction_is_that_of_the_number_whichever_word_it_has(tmp_path, words, direction, rate):
    given = mostly_ones(phoenix, metadata={"direction": direction})
    for row in given:
        row["result"]["label"] = words[row["result"]["score"]]
    assert pass_rates(saved(tmp_path, given)) == (rate, rate)


def test_lower_is_better_on_fractions_too(tmp_path):
    given = [phoenix(target, value / 2, metadata={"direction": "minimize"}) for target, value in ANSWERS]
    assert read(saved(tmp_path, given)).scores.rubric.find("correct").direction == -1


def test_a_rubric_takes_the_direction_unless_it_states_one(tmp_path):
    path = saved(tmp_path, mostly_ones(phoenix, metadata={"direction": "minimize"}))

    def rubric(**more):
        criterion = {"name": "correct", "question": "Is it?", "scale": {"type": "binary"}, **more}
        return saved(tmp_path, {"name": "r", "criteria": [criterion]}, "rubric.yaml")

    assert pass_rates(path, rubric=rubric()) == (0.25, 0.25)
    assert pass_rates(path, rubric=rubric(higher_is_better=True)) == (0.75, 0.75)
    with pytest.raises(InputError, match="Put `higher_is_better: false`"):
        pass_rates(path, rubric=rubric(levels={"yes": "It is.", "no": "It is not."}))


def test_scores_that_run_opposite_ways_are_not_pooled(tmp_path):
    given = rows(phoenix, metadata={"direction": "maximize"}) + rows(phoenix, metadata={"direction": "minimize"})
    with pytest.raises(InputError, match=r"row 41: lower is better .* higher is in row 1\."):
        read(saved(tmp_path, given))


def test_labels_keep_their_direction_beside_another_files_scores(tmp_path):
    human = saved(tmp_path, mostly_ones(phoenix, metadata={"direction": "minimize"}))
    write(
        tmp_path / "s.csv", [{"id": f"t{number}", "correct": "fail" if number % 4 else "pass"} for number in range(8)]
    )
    assert pass_rates(tmp_path / "s.csv", human=human) == (0.25, 0.25)


def test_a_label_on_a_trace_cannot_have_erased_a_score_on_a_span(cli, tmp_path):
    spans = [{"span_kind": "CHAIN", "context": {"span_id": key, "trace_id": f"of {key}"}} for key, _ in ANSWERS]
    labels = [phoenix(None, value, by_person=True, trace_id=f"of {key}") for key, value in ANSWERS]
    assert decision(cli, saved(tmp_path, spans + rows(phoenix)[1:] + labels), *VOUCHED)[0] == "trust"


def test_langsmiths_examples_are_references_and_its_configs_give_directions():
    scores, _ = read(FILES / "langsmith-query.jsonl", labels={"source:api": "judge"})
    assert {item.reference for item in scores.items.values()} == {"Eight", None}
    assert [each.name for each in scores.rubric.criteria if not each.higher_is_better] == ["thumb"]


def experiment(tmp_path, given):
    return read(saved(tmp_path, given), labels={"source:API": "judge"})


@pytest.mark.parametrize("function", ["correct", "check_the_answer"])
def test_a_langfuse_experiments_scores_meet_the_labels_on_its_traces(tmp_path, function):
    given = records("langfuse-experiment.jsonl")
    given = [row | {"name": function} if row.get("type") == "EVALUATOR" else row for row in given]
    scores, labels = experiment(tmp_path, given)
    outcomes = Counter((row.criterion, row.status) for row in scores.ratings.rows())
    assert outcomes == {("correct", "ok"): 5, ("correct", "error"): 1}
    assert set(labels.ratings.id) == scores.ids
    assert sorted(item.reference for item in scores.items.values()) == [f"Right {number}." for number in range(6)]


def test_a_failed_task_is_no_answer_and_an_evaluators_tool_is_no_step(tmp_path):
    given = records("langfuse-experiment.jsonl")
    task = next(row for row in given if row["name"] == "experiment-item-task")
    task |= {"level": "ERROR", "output": "Error: down"}
    evaluator = [row for row in given if row.get("type") == "EVALUATOR"][-1]
    given.append(evaluator | {"id": "call", "type": "TOOL", "name": "peek", "parentObservationId": evaluator["id"]})
    scores, _ = experiment(tmp_path, given)
    assert (len(scores.items), "left out 1 item" in notes(scores)) == (5, True)
    assert "peek" not in scores.items[evaluator["traceId"]].text("output")


def test_langfuses_csv_has_times_as_json_strings():
    scores, labels = read(FILES / "langfuse-scores.csv")
    assert (len(labels), scores.items["tr0"].fields["time"]) == (30, "2026-04-01T09:15:00+00:00")


@pytest.mark.parametrize("name", ["traces.json", "traces.csv"])
def test_langfuses_table_of_traces_gives_texts_and_no_scores(tmp_path, name):
    traces = records("langfuse-traces.json")
    if name.endswith(".csv"):
        write(tmp_path / name, [row | {"timestamp": json.dumps(row["timestamp"])} for row in traces])
    else:
        saved(tmp_path, traces, name)
    with pytest.raises(InputError, match=r"Langfuse's table of traces.*Export the table of scores"):
        read(tmp_path / name)
    scores = saved(tmp_path, [langfuse(row["id"], 1) for row in traces])
    assert read(scores, items=tmp_path / name).scores.items["tr0"].output == "Parcel 0 is at the depot."


@pytest.mark.parametrize("is_nested", [True, False])
def test_one_downloaded_langfuse_trace_is_one_item_with_its_call(tmp_path, is_nested):
    download = json.loads((FILES / "langfuse-download.json").read_text())
    download["trace"]["scores"] = [langfuse("tr1", 1)]
    if not is_nested:
        del download["trace"]["observations"]
    (item,) = read(saved(tmp_path, download)).scores.items.values()
    assert (item.output, item.text("output").count("calls ferry_status")) == ("Yes, on time.", 1)


def test_a_label_meets_its_score_however_unicode_writes_the_criterion(tmp_path):
    given = rows(phoenix, name="qualit\u00e9") + rows(phoenix, by_person=True, rater="ann", name="qualite\u0301")
    assert len(read(saved(tmp_path, given)).labels) == 40


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("rater", ["gpt-4o", "claude-sonnet-4-5"])
def test_a_rater_with_a_models_name_is_asked_about(tmp_path, platform, rater):
    with pytest.raises(InputError, match="Say which"):
        read(saved(tmp_path, rows(platform) + rows(platform, by_person=True, rater=rater)))


@pytest.mark.parametrize("rater", ["Claude", "gemma.2@example.com", "rater-2"])
def test_a_person_may_share_a_name_with_a_model(tmp_path, rater):
    labels = read(saved(tmp_path, rows(mlflow) + rows(mlflow, by_person=True, rater=rater))).labels
    assert set(labels.ratings.source) == {rater}


@pytest.mark.parametrize("spell", [str.upper, str.lower, lambda name: re.sub("_|(?=[A-Z])", " ", name).title()])
@pytest.mark.parametrize("file", ["langfuse-scores.csv", "phoenix-annotations.csv", "mlflow-frame.csv"])
def test_a_csv_whose_headers_were_respelled_reads_the_same(tmp_path, file, spell):
    header, rest = (FILES / file).read_text().split("\n", 1)
    (tmp_path / file).write_text(f"{spell(header)}\n{rest}")
    for ours, theirs in zip(read(tmp_path / file), read(FILES / file), strict=True):
        assert repr(list(ours.ratings.rows())) == repr(list(theirs.ratings.rows()))


def test_a_rounding_error_past_one_needs_no_scale(tmp_path):
    given = [langfuse("a", 0.5), langfuse("b", 1.0000000000000002)]
    assert list(read(saved(tmp_path, given)).scores.ratings.value) == [0.5, 1]


@pytest.mark.parametrize("correction", ["It has eight legs.", {"label": "wrong"}])
def test_a_correction_without_a_score_is_counted(tmp_path, correction):
    given = [*rows(langsmith), langsmith("late", 1, correction=correction)]
    assert "left out 1 correction" in notes(read(saved(tmp_path, given)).scores)


def test_mlflows_score_on_a_session_is_not_about_its_first_turn(tmp_path):
    trace = mlflow("first", 1, metadata={"mlflow.trace.session": "chat"}, assessment_id="a", valid=False)
    trace["assessments"] += mlflow("first", 0, True, "ann", assessment_id="b", overrides="a")["assessments"]
    scores, labels = read(saved(tmp_path, [trace]))
    assert list(scores.ratings.id) == list(labels.ratings.id) == ["chat"]


@pytest.mark.parametrize(
    ("platform", "key"), [(mlflow, "mlflow.assessment.scorerDigest"), (langfuse, "scorer_version")]
)
@pytest.mark.parametrize("later", ["1", "2"])
def test_monitor_sees_a_scorers_version_change_between_files(cli, tmp_path, platform, key, later):
    for name, version in (("march", "1"), ("april", later)):
        given = [platform(f"{name}-{target}", value, metadata={key: version}) for target, value in ANSWERS]
        saved(tmp_path, given, f"{name}.json")
    assert ("prompt hash" in json.dumps(cli.json("monitor", "march.json", "april.json"))) == (later == "2")
