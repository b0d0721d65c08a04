"""Run with langsmith and pandas installed. The rows are built from its types; LangSmith itself was not reached."""

import os
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5

import pandas
from documented import export_as_documented
from langsmith import schemas, types
from questions import QUESTIONS
from stand_in import SCORED, SESSIONS, STARTS, serve


def uuid(name):
    return uuid5(NAMESPACE_OID, name)


def run(key, name, kind, inputs, output):
    is_root = name == "answer"
    return types.Run(
        id=str(uuid(key if is_root else name)),
        trace_id=str(uuid(key)),
        parent_run_ids=[] if is_root else [str(uuid(key))],
        thread_id=SESSIONS.get(key),
        reference_example_id=str(uuid("example")) if (key, is_root) == ("legs", True) else None,
        name=name,
        run_type=kind.upper(),
        start_time=STARTS[key],
        inputs=inputs,
        outputs={"output": output},
        attachments={"photo": "unused"},
    )


def feedback(key, source, score, name="correct", **more):
    who = {"user_name": "rater-1"} if source == "app" else {"metadata": {"model": "stand-in"}}
    return schemas.Feedback(
        id=uuid(f"{key} {source}"),
        run_id=uuid(key),
        trace_id=uuid(key),
        key=name,
        score=score,
        feedback_source=schemas.FeedbackSourceBase(type=source, **(who if source != "api" else {})),
        **dict.fromkeys(("created_at", "modified_at"), SCORED[key].replace(tzinfo=None)),
        **more,
    )


runs = [
    *(run(key, "answer", "chain", {"question": question}, answer) for key, question, _, answer in QUESTIONS),
    run("legs", "look_up", "tool", {"animal": "spider"}, "8 legs"),
]
rows = [
    feedback("legs", "model", True, comment="It is right."),
    feedback("legs", "app", 1),
    feedback("boil", "auto_eval", 1, correction={"score": 0}),
    feedback("kettle", "auto_eval", 1),
    feedback("moon", "model", None, comment="The call timed out.", extra={"error": True}),
    feedback("moon", "api", 0, "thumb"),
]
pages = iter([(runs[:2], "next"), (runs[2:], None)])


def reply(path, query):
    if path.endswith("/feedback"):
        return [each.model_dump(mode="json") for each in rows if "run" not in query or str(each.run_id) in query["run"]]
    if path.endswith("/runs/query"):
        page, cursor = next(pages)
        return {"items": [each.model_dump(mode="json") for each in page], "next_cursor": cursor}
    if path.endswith("/feedback-configs"):
        known = {"tenant_id": uuid("team"), "modified_at": STARTS["legs"], "feedback_config": {"type": "continuous"}}
        config = schemas.FeedbackConfigSchema(feedback_key="thumb", is_lower_score_better=True, **known)
        return [config.model_dump(mode="json")]
    if path.endswith("/examples"):
        example = schemas.Example(id=uuid("example"), inputs={}, outputs={"answer": "Eight"})
        return [example.model_dump(mode="json", exclude={"attachments"})]
    if path.endswith("/sessions"):
        project = {"id": str(uuid("support")), "tenant_id": str(uuid("team")), "reference_dataset_id": None}
        return [project | {"name": "support"}]
    return {}


os.environ |= {"LANGSMITH_ENDPOINT": serve(reply), "LANGSMITH_API_KEY": "stand-in", "LANGSMITH_TRACING": "false"}
export_as_documented("LangSmith")
# langsmith.jsonl stays as `list_runs()` gave it, since users have such files.
Path("langsmith.jsonl").rename("langsmith-query.jsonl")

means = {"legs": 1, "boil": 0.5, "kettle": 1, "moon": None}
table = [
    {"inputs.question": question, "outputs.output": answer, "feedback.correct": means[key], "id": uuid(key)}
    for key, question, _, answer in QUESTIONS
]
pandas.DataFrame(table).to_csv("langsmith-table.csv")
