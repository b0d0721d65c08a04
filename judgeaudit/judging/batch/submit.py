"""The shell commands that submit a request file. They are shown, and never run.

Those for Azure have not been checked against its reference.
"""

import json
import shlex
from pathlib import Path

from judgeaudit.judging.backends.anthropic import api_version
from judgeaudit.judging.backends.openai import ROUTE
from judgeaudit.judging.batch.engines import CHAT_URL
from judgeaudit.judging.batch.requests import STEM
from judgeaudit.store.records import Setup

_JSON = "-H 'content-type: application/json'"


def submit_commands(setup: Setup, path: Path) -> list[str]:
    quote = shlex.quote
    if setup.provider == "vllm":
        results = path.with_name(path.name.replace(STEM, "results-"))
        return [f"vllm run-batch -i {quote(str(path))} -o {quote(str(results))} --model {quote(setup.model)}"]
    if setup.provider == "anthropic":
        version = api_version(setup.settings.get("temperature"))
        headers = f"-H \"x-api-key: $ANTHROPIC_API_KEY\" -H 'anthropic-version: {version}' {_JSON}"
        return [f"curl {quote(f'{setup.address}/batches')} {headers} --data-binary {quote(f'@{path}')}"]
    root, key = setup.address.removesuffix(ROUTE), '-H "authorization: Bearer $OPENAI_API_KEY"'
    if setup.provider == "azure":
        root, key = f"{root.rpartition('/openai/')[0]}/openai/v1", '-H "api-key: $AZURE_OPENAI_API_KEY"'
    batch = json.dumps({"input_file_id": "FILE_ID", "endpoint": CHAT_URL, "completion_window": "24h"})
    return [
        f"curl {quote(f'{root}/files')} {key} -F purpose=batch -F {quote(f'file=@{path}')}",
        f"curl {quote(f'{root}/batches')} {key} {_JSON} -d {quote(batch)}",
    ]
