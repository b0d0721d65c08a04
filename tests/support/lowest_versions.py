"""A scoring run that meets what older dependencies get wrong. scripts/check-lowest runs it in an empty folder."""

import base64
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import xlsxwriter
from server import scored, serving

ANSWER = "One line.\r\nAnother."
RUBRIC = {"name": "r", "criteria": [{"name": "good", "question": "Is it good?", "scale": {"type": "binary"}}]}


def judgeaudit(*arguments, **variables):
    command = [sys.executable, "-m", "judgeaudit", *arguments, "--json"]
    environment = {"PATH": os.environ["PATH"], **variables}
    return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def reply_that_fills_a_cache(request):
    response = scored("pass")
    details = {"cache_write_tokens": 1000}
    response.body["usage"] = {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": details}
    return response


def main():
    Path("rubric.yaml").write_text(json.dumps(RUBRIC))
    with xlsxwriter.Workbook("items.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([("id", "output"), ("a", ANSWER), ("b", "Short.")]):
            sheet.write_row(number, 0, row)

    # The server is its own proxy, so the login shows in the requests that it gets.
    with serving(reply_that_fills_a_cache) as server:
        command = (
            f"score items.xlsx --rubric rubric.yaml --judge openai:gpt-4o --run run.db --base-url {server.url}".split()
        )
        proxy = server.root.replace("//", "//user:word@")
        result = judgeaudit(*command, HTTP_PROXY=proxy)
        assert judgeaudit(*command, HTTP_PROXY=proxy)["requests"] == 0

    assert result["scored"] == 2, result
    assert math.isclose(result["provenance"]["cost"], 2 * 1000 * 2.5 / 1e6), "a cache write must be priced"
    assert not any("_x000D_" in request.prompt for request in server.requests), "a carriage return must be read"
    login = "Basic " + base64.b64encode(b"user:word").decode()
    assert {request.headers.get("proxy-authorization") for request in server.requests} == {login}
    judgeaudit("export", "run.db", "--out", "scores.xlsx")
    judgeaudit("audit", "scores.xlsx")


if __name__ == "__main__":
    main()
