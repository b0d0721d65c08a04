"""Run with mlflow installed. Logs to a server that it starts, and exports in each form to the current folder.

With a number, it also writes blind.jsonl: that many traces, each with a score and a label that corrects nothing.
"""

import json
import os
import socket
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

os.environ |= {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "NO_PROXY": "127.0.0.1",
}

import mlflow
from documented import export_as_documented
from mlflow.entities import AssessmentError, AssessmentSource
from questions import QUESTIONS
from servers import running

JUDGE, RATER = AssessmentSource("LLM_JUDGE", "stand-in"), AssessmentSource("HUMAN", "rater-1")
# MLflow would record the user, the script's path and the repository.
NOT_THIS_MACHINE = dict.fromkeys(
    ["mlflow.user", "mlflow.source.name", *(f"mlflow.source.git.{key}" for key in ("commit", "branch", "repoURL"))], ""
)


@contextmanager
def server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = f"-m mlflow server --host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///m.db"
    with running(command, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}"


def traced(question, answer, session=None, uses_a_tool=False):
    with mlflow.start_span("answer") as root:
        root.set_inputs({"question": question})
        metadata = NOT_THIS_MACHINE | ({"mlflow.trace.session": session} if session else {})
        mlflow.update_current_trace(metadata=metadata, tags={"topic": "home"})
        if uses_a_tool:
            with mlflow.start_span("look_up", span_type="TOOL") as call:
                call.set_inputs({"animal": "spider"})
                call.set_outputs("8 legs")
        root.set_outputs(answer)
    time.sleep(0.002)  # a trace's time is in whole milliseconds, and the tests go by their order
    return root


def log_a_review():
    legs, boil, kettle, moon = (
        traced(question, answer, session="chat-1" if key in ("legs", "boil") else None, uses_a_tool=key == "legs")
        for key, question, _, answer in QUESTIONS
    )
    mlflow.flush_trace_async_logging()
    on_legs = {"trace_id": legs.trace_id, "name": "correct"}
    mlflow.log_feedback(**on_legs, span_id=legs.span_id, value="yes", source=JUDGE, rationale="It is right.")
    mlflow.log_feedback(**on_legs, value=True, source=RATER)
    mlflow.log_expectation(trace_id=legs.trace_id, name="expected_response", value="Eight")
    wrong = mlflow.log_feedback(trace_id=boil.trace_id, name="correct", value="yes", source=JUDGE)
    mlflow.override_feedback(trace_id=boil.trace_id, assessment_id=wrong.assessment_id, value=False, source=RATER)
    mlflow.log_feedback(trace_id=kettle.trace_id, name="correct", value=True, source=JUDGE)
    mlflow.log_expectation(trace_id=kettle.trace_id, name="correct", value=["vinegar"])
    error = AssessmentError("SCORER_ERROR", "The call timed out.")
    mlflow.log_feedback(trace_id=moon.trace_id, name="correct", error=error, source=AssessmentSource("CODE", "correct"))


def log_blind_labels(size):
    traces = [traced(f"{number} + 100?", str(number + 100 + number % 2)).trace_id for number in range(size)]
    mlflow.flush_trace_async_logging()
    for number, trace in enumerate(traces):
        is_right = number % 2 == 0
        says_right = is_right != (number == 7)
        mlflow.log_feedback(trace_id=trace, name="correct", value="yes" if says_right else "no", source=JUDGE)
        mlflow.log_feedback(trace_id=trace, name="correct", value=is_right, source=RATER)


def search_by_rest(url, experiment):
    place = {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": experiment.experiment_id}}
    body = json.dumps({"locations": [place]}).encode()
    request = urllib.request.Request(f"{url}/api/3.0/mlflow/traces/search", body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as reply:
        return reply.read()


with server() as url:
    mlflow.set_tracking_uri(url)
    if sys.argv[1:]:
        experiment = mlflow.set_experiment("support")
        log_blind_labels(int(sys.argv[1]))
        export_as_documented("MLflow")
        Path("mlflow.jsonl").rename("blind.jsonl")
        mlflow.MlflowClient().rename_experiment(experiment.experiment_id, "blind")
    experiment = mlflow.set_experiment("support")
    log_a_review()
    export_as_documented("MLflow")
    frame = mlflow.search_traces()
    frame.to_json("mlflow-frame.json")
    frame.drop(columns="trace").to_csv("mlflow-frame.csv")
    Path("mlflow-rest.json").write_bytes(search_by_rest(url, experiment))
