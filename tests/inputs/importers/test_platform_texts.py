"""An item's texts are found wherever a platform keeps them, and nothing is taken out of them in silence."""

import json

import pytest

from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_to_show
from judgeaudit.inputs.options import ReadOptions
from tests.inputs.importers.test_platform_sources import mlflow, phoenix
from tests.inputs.importers.test_platforms import saved
from tests.support.platforms import read
from tests.support.tables import write

ASKED = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "How many legs?"}]}])
SAID = json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": "Eight."}], "finish_reason": "stop"}])
PROMPT = json.dumps([{"type": "text", "content": "Be brief."}])
FILLED_IN = {
    "gen_ai.response.id": "r1",
    "gen_ai.response.model": "house-blend",
    "output.value": json.dumps({"id": "r1", "model": "house-blend"}),
}


def flat(name, *turns):
    return {
        f"llm.{name}_messages.{place}.message.{key}": value
        for place, (role, words) in enumerate(turns)
        for key, value in (("role", role), ("contents.0.message_content.text", words))
    }


def span(attributes, span_id="s", **more):
    return {"context": {"span_id": span_id, "trace_id": "t"}, "span_kind": "LLM", "attributes": attributes} | more


def phoenix_item(tmp_path, attributes, *steps):
    return read(saved(tmp_path, [span(attributes), *steps, phoenix("s", 1)])).scores.items["s"]


SENT = flat("input", ("system", "Be brief."), ("user", "How many legs?"))
REQUEST = json.dumps({"system": "Be brief.", "messages": [{"role": "user", "content": "How many legs?"}]})


@pytest.mark.parametrize(
    "attributes",
    [
        SENT | {"input.value": "How many legs?", "output.value": "Eight."},
        SENT | {"llm.input_messages.0.message.content": "Be brief.", "output.value": "Eight."},
        SENT | {"input.value": REQUEST, "output.value": "Eight."},
        SENT | flat("output", ("assistant", "Eight.")) | FILLED_IN,
        SENT | {"gen_ai.input.messages": ASKED, "gen_ai.output.messages": SAID} | FILLED_IN,
        {"gen_ai.input.messages": ASKED, "gen_ai.output.messages": SAID, "gen_ai.system_instructions": PROMPT},
    ],
)
def test_a_phoenix_span_shows_its_prompt_question_and_answer_once(tmp_path, attributes):
    item = phoenix_item(tmp_path, attributes)
    assert [item.text("input").count(each) for each in ("Be brief.", "How many legs?")] == [1, 1]
    assert item.text("output") == "Eight."


def test_the_turns_before_the_last_keep_their_order(tmp_path):
    turns = [("assistant" if place % 2 else "user", f"Turn {place}.") for place in range(13)]
    shown = phoenix_item(tmp_path, dict(sorted(flat("input", *turns).items())) | {"input.value": "Turn 12."})
    places = [shown.text("input").index(words) for _, words in turns]
    assert places == sorted(places)


def test_the_model_that_phoenix_fills_in_is_no_answer(tmp_path):
    assert not phoenix_item(tmp_path, SENT | FILLED_IN).output


def test_opentelemetrys_tool_span_keeps_its_arguments(tmp_path):
    tool = span({"gen_ai.tool.call.arguments": '{"animal": "spider"}'}, "u", parent_id="s", span_kind="TOOL", name="f")
    assert "spider" in phoenix_item(tmp_path, {"output.value": "Eight."}, tool).text("output")


def test_mlflow_shows_opentelemetrys_system_prompt(tmp_path):
    attributes = {"mlflow.spanInputs": ASKED, "gen_ai.system_instructions": json.dumps(PROMPT)}
    trace = mlflow("t", 1) | {"spans": [{"span_id": "s", "attributes": attributes}]}
    shown = read(saved(tmp_path, [trace])).scores.items["t"].text("input")
    assert "Be brief." in shown
    assert "How many legs?" in shown
    assert "type" not in shown


@pytest.mark.parametrize("printed", ["['Six.' 'Eight.']", "['Six.', 'Eight.']"])
def test_a_printed_array_keeps_its_values_apart(tmp_path, printed):
    row = mlflow("t", 1) | {"request": "Legs?", "response": f"{{'guesses': {printed}, 'sure': False}}"}
    write(tmp_path / "frame.csv", [row | {"assessments": json.dumps(row["assessments"])}])
    assert json.loads(read(tmp_path / "frame.csv").scores.items["t"].output)["guesses"] == ["Six.", "Eight."]


@pytest.mark.parametrize(
    "answer", [{"model": "gpt-4o", "answer": "It is cheapest."}, {"text": "This one.", "pick": {"model": "gpt-4o"}}]
)
def test_a_model_taken_out_of_an_unknown_answer_is_noted_and_can_be_kept(cli, tmp_path, answer):
    path = saved(tmp_path, [mlflow("t", 1) | {"request": "Which model?", "response": answer}])
    assert "gpt-4o" not in read(path).scores.items["t"].text("output")
    assert "seems to name the model" in " ".join(read(path).scores.notes)
    dry_run = cli("score", path, "--rubric", "open-answers", "--judge", "mock", "--run", "run.db", "--dry-run")
    assert "--as-text output" in " ".join((dry_run.stdout + dry_run.stderr).split())
    table = read_any_table(path, "items", ReadOptions(as_text=["output"]))
    assert json.loads(items_to_show(table, ["output"]).items["t"].text("output")) == answer
    assert not table.notes


@pytest.mark.parametrize(
    "more",
    [
        {"previous_response_id": "resp_1"},
        {"context_management": [{"type": "compaction"}]},
        {"prompt_cache_options": {"ttl": "30m"}},
    ],
)
def test_a_request_of_the_responses_api_loses_a_deployments_own_name(tmp_path, more):
    trace = mlflow("t", 1) | {"request": {"model": "house-blend", "input": "Legs?"} | more, "response": "Eight."}
    shown = read(saved(tmp_path, [trace])).scores.items["t"].text("input")
    assert "Legs?" in shown
    assert "house-blend" not in shown


def test_an_answer_about_a_car_is_whole_and_needs_no_note(tmp_path):
    answer = {"model": "Civic", "answer": "It is cheapest."}
    scores = read(saved(tmp_path, [mlflow("t", 1) | {"request": "Which car?", "response": answer}])).scores
    assert json.loads(scores.items["t"].output) == answer
    assert "seems to name the model" not in " ".join(scores.notes)
