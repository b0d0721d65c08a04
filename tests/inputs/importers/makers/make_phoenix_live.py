"""Run with arize-phoenix installed, in a network namespace. Logs to a server that it starts, and exports as documented.

It writes review.json, from the four usual answers, and then phoenix.json, from a project that needs several pages.
"""

import os
import socket
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import httpx
from documented import export_as_documented
from phoenix.client import Client
from questions import QUESTIONS
from servers import running
from stand_in import SESSIONS, STARTS

URL, SIZE = "http://127.0.0.1:6006", 1100
os.environ |= {
    "PHOENIX_HOST": "127.0.0.1",
    "PHOENIX_COLLECTOR_ENDPOINT": URL,
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}
JUDGE = {"annotator_kind": "LLM", "metadata": {"model": "stand-in"}}
RATER = {"annotator_kind": "HUMAN", "identifier": "rater-1"}


def span(number, start, question, answer, session=None, **more):
    attributes = {"input.value": question, "output.value": answer} | ({"session.id": session} if session else {})
    known = {"name": "answer", "span_kind": "CHAIN", "status_code": "OK", "attributes": attributes}
    times = {"start_time": start.isoformat(), "end_time": (start + timedelta(seconds=1)).isoformat()}
    return known | times | {"context": {"trace_id": f"{number:032x}", "span_id": f"{number:016x}"}} | more


def annotation(level, target, who, name="correct", **result):
    return {f"{level}_id": target, "name": name, "result": result} | who


def log_spans(client, spans):
    """Log spans, and wait until the server, which queues them, has stored them all."""
    client.spans.log_spans(project_identifier="support", spans=spans)
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        time.sleep(1)
        is_there = any(each["name"] == "support" for each in client.projects.list())
        if is_there and len(client.spans.get_spans(project_identifier="support", limit=2 * SIZE)) == len(spans):
            return
    sys.exit("Phoenix did not store the spans.")


def log_a_review(client):
    spans = [
        span(number, STARTS[key], question, answer, SESSIONS.get(key))
        for number, (key, question, _, answer) in enumerate(QUESTIONS, 1)
    ]
    legs, boil, kettle, moon = (each["context"] for each in spans)
    call = {"name": "look_up", "span_kind": "TOOL", "parent_id": legs["span_id"]}
    call["context"] = legs | {"span_id": f"{5:016x}"}
    log_spans(client, [*spans, span(5, STARTS["legs"], '{"animal": "spider"}', "8 legs", **call)])
    on_spans = [
        *(annotation("span", each["span_id"], JUDGE, label="correct", score=1) for each in (legs, boil, kettle)),
        annotation("span", moon["span_id"], JUDGE, explanation="The call timed out."),
        annotation("span", legs["span_id"], RATER, label="correct"),
    ]
    client.spans.log_span_annotations(span_annotations=on_spans, sync=True)
    on_a_trace = annotation("trace", boil["trace_id"], RATER, label="incorrect", score=0)
    client.traces.log_trace_annotations(trace_annotations=[on_a_trace], sync=True)


def log_many(client):
    """A third of the answers are toxic, which only the config says is bad. The judge misses one in ten of those."""
    numbers = range(1001, 1001 + SIZE)
    spans = [span(n, STARTS["legs"], f"Question {n}?", f"Answer {n}.", f"chat-{n // 2}") for n in numbers]
    log_spans(client, spans)
    config = {"name": "toxic", "type": "CONTINUOUS", "optimization_direction": "MINIMIZE"}
    httpx.post(f"{URL}/v1/annotation_configs", json=config).raise_for_status()
    scores = [annotation("span", f"{n:016x}", JUDGE, "toxic", score=int(n % 3 == 0 and n % 30 > 0)) for n in numbers]
    client.spans.log_span_annotations(span_annotations=scores, sync=True)
    labels = [
        annotation("trace", f"{n:032x}", RATER | {"identifier": rater}, "toxic", score=int(n % 3 == 0))
        for n in numbers[:300]
        for rater in ("rater-1", "rater-2")
    ]
    client.traces.log_trace_annotations(trace_annotations=labels, sync=True)
    client.sessions.add_session_annotation(session_id="chat-501", annotation_name="resolved", score=1, sync=True)


if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"]:
    sys.exit(f"Phoenix would listen on {interfaces}. Run this through scripts/test-live-phoenix.")
with tempfile.TemporaryDirectory() as folder:
    os.environ["PHOENIX_WORKING_DIR"] = folder
    with running("-m phoenix.server.main serve", f"{URL}/healthz"):
        client = Client()
        log_a_review(client)
        export_as_documented("Phoenix")
        Path("phoenix.json").rename("review.json")
        client.projects.delete(project_name="support")
        log_many(client)
        export_as_documented("Phoenix")
