"""Run in an empty folder with promptfoo on the PATH. Its providers and its grader are local scripts.

The thumbs in promptfoo.json were posted to the viewer's own server, and not clicked.
"""

import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path

from questions import QUESTIONS

PORT = 15731
os.environ |= {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
os.environ["PROMPTFOO_CONFIG_DIR"] = "state"


def provider(name, reply):
    Path(f"{name}.js").write_text(
        f"module.exports = class {{ id() {{ return '{name}' }} async callApi(p) {{ {reply} }} }}"
    )
    return {"id": f"file://{name}.js", "label": name}


def run(name, providers, prompts, *flags):
    rubric = {"type": "llm-rubric", "value": "The answer is right.", "metric": "correct"}
    config = {"providers": providers, "prompts": prompts}
    config["defaultTest"] = {"options": {"provider": grader}, "assert": [rubric]}
    config["tests"] = [{"vars": {"id": key, "question": text}} for key, text, _, _ in QUESTIONS]
    if len(providers) == 1:
        config["tests"] = [{"vars": {"question": text}} for _, text, _, _ in QUESTIONS]
        config["defaultTest"]["assert"] += [{"type": "assert-set", "assert": [{"type": "contains", "value": "eight"}]}]
    Path("config.json").write_text(json.dumps(config))
    subprocess.run(["promptfoo", "eval", "-c", "config.json", "-o", name, "--no-cache", "--no-table", *flags])


answers = json.dumps([[text, answer] for _, text, _, answer in QUESTIONS])
old = provider("old", f"return {{output: {answers}.find(([q]) => p.includes(q))[1]}}")
new = provider("new", "return p.includes('tides') ? {error: 'the writer is down'} : {output: 'It is fine.'}")
grader = provider(
    "grader",
    "if (p.includes('Mostly the wind')) return {error: 'the grader is down'}; const ok = !p.includes('70 C'); "
    "return {output: JSON.stringify({pass: ok, score: ok ? 1 : 0, reason: ok ? 'Right.' : 'Too low.'})}",
)
run("promptfoo-systems.json", [old, new], [{"raw": "{{question}}", "label": "plain"}, "Be brief. {{question}}"])
run("promptfoo-repeats.json", [old], ["{{question}}"], "--repeat", "2")
run("unrated.json", [old], ["{{question}}"])

# Rate three answers as the viewer's thumbs do, through the viewer's own server, and export the run again.
unrated = json.loads(Path("unrated.json").read_text())
viewer = subprocess.Popen(["promptfoo", "view", "--no", "--port", str(PORT)], stdin=subprocess.PIPE)
try:
    time.sleep(15)
    for result, passed in zip(unrated["results"]["results"], (True, False, False), strict=False):
        rating = {"pass": passed, "score": int(passed), "reason": "Manual result (overrides all other grading results)"}
        parts = [*result["gradingResult"]["componentResults"], rating | {"assertion": {"type": "human"}}]
        url = f"http://127.0.0.1:{PORT}/api/eval/{unrated['evalId']}/results/{result['id']}/rating"
        body = json.dumps(result["gradingResult"] | rating | {"componentResults": parts}).encode()
        urllib.request.urlopen(urllib.request.Request(url, body, {"content-type": "application/json"})).close()
finally:
    viewer.terminate()
subprocess.run(["promptfoo", "export", "eval", unrated["evalId"], "-o", "promptfoo.json"], check=True)
