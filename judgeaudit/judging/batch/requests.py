"""Writes a plan's pending calls as request files, and shows the shell commands that submit them.

The commands for Azure have not been checked against its reference.
"""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from judgeaudit.advice import Command, Option
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.anthropic import api_version
from judgeaudit.judging.backends.http import HttpBackend
from judgeaudit.judging.backends.openai import ROUTE
from judgeaudit.judging.batch.engines import CHAT_URL, EngineFormat, custom_id_of
from judgeaudit.judging.batch.waiting import RequestFile
from judgeaudit.judging.cost import Forecast
from judgeaudit.judging.plan import Plan, reread
from judgeaudit.judging.unread_replies import RegexTimeBudget, is_not_yet_read
from judgeaudit.outputs.writer import all_or_none
from judgeaudit.store.batches import Batches, Request
from judgeaudit.store.records import Setup, sent_part
from judgeaudit.store.write import RunWriter

_STEM = "requests-"
_JSON_HEADER = "-H 'content-type: application/json'"


def request_lines(
    plan: Plan, backend: HttpBackend, writer: RunWriter, form: EngineFormat, forecast: Forecast
) -> Iterator[tuple[Request, bytes]]:
    """Yield a request and its line for each pending call, and add that call to the forecast."""
    regex_budget, turns = RegexTimeBudget(), writer.batches.turns()
    for judgment in writer.pending():
        call = plan.call(judgment)
        if stored := reread(writer.whole_reply, judgment.key, call):
            if is_not_yet_read(stored[0]):
                stored = regex_budget.read(stored[0]._replace(status="ok"), call)
            writer.add_all(writer.rows_of(judgment.key, stored))
            continue
        forecast.add(call)
        request = Request(judgment.key, turns.get(sent_part(judgment.key), 0) + 1)
        # As ASCII, since some readers also split lines at U+2028.
        yield request, json.dumps(form.request(custom_id_of(request), backend.request_body(call))).encode()


def check_folder(folder: Path) -> None:
    try:
        earlier = [path.name for path in folder.iterdir() if path.name.startswith(_STEM)]
    except FileNotFoundError:
        return
    except OSError as error:
        raise _unusable(folder, error) from None
    if earlier:
        raise InputError(
            f"{folder}: it already holds {min(earlier)}. If that was submitted, run {Command('batch read')} on its "
            f"results. For other calls, give {Option('out')} a new folder."
        )


def write_files(
    lines: Iterator[tuple[Request, bytes]], folder: Path, form: EngineFormat, batches: Batches
) -> list[RequestFile]:
    """Write all the request files and record their calls as out, or leave no file that could be submitted."""
    files: dict[Path, list[Request]] = {}
    following = next(lines, None)
    with all_or_none() as new_file:
        while following is not None:
            _make_folder(folder)
            path, (request, line) = folder / f"{_STEM}{len(files) + 1:03}{form.suffix}", following
            with new_file(path) as file:
                files[path] = written = [request]
                size = file.write(form.head + line) + len(form.tail)
                while (following := next(lines, None)) is not None:
                    request, line = following
                    size += len(form.between) + len(line)
                    if len(written) == form.most_requests or size > form.most_bytes:
                        break
                    file.write(form.between + line)
                    written.append(request)
                file.write(form.tail)
        if files:
            batches.record(files)
    return [RequestFile(path=str(path), requests=len(written)) for path, written in files.items()]


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error) from None


def _unusable(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"{folder}: request files cannot be written here ({error.strerror}). Give {Option('out')} another folder."
    )


def submit_commands(setup: Setup, path: Path) -> list[str]:
    quote = shlex.quote
    if setup.provider == "vllm":
        results = path.with_name(path.name.replace(_STEM, "results-"))
        return [f"vllm run-batch -i {quote(str(path))} -o {quote(str(results))} --model {quote(setup.model)}"]
    if setup.provider == "anthropic":
        version = api_version(setup.settings.get("temperature"))
        headers = f"-H \"x-api-key: $ANTHROPIC_API_KEY\" -H 'anthropic-version: {version}' {_JSON_HEADER}"
        return [f"curl {quote(f'{setup.address}/batches')} {headers} --data-binary {quote(f'@{path}')}"]
    root, key = setup.address.removesuffix(ROUTE), '-H "authorization: Bearer $OPENAI_API_KEY"'
    if setup.provider == "azure":
        root, key = f"{root.rpartition('/openai/')[0]}/openai/v1", '-H "api-key: $AZURE_OPENAI_API_KEY"'
    batch = json.dumps({"input_file_id": "FILE_ID", "endpoint": CHAT_URL, "completion_window": "24h"})
    return [
        f"curl {quote(f'{root}/files')} {key} -F purpose=batch -F {quote(f'file=@{path}')}",
        f"curl {quote(f'{root}/batches')} {key} {_JSON_HEADER} -d {quote(batch)}",
    ]
