"""Images reach the judge as images, and only from the item or its folder."""

import json
import os
from pathlib import Path

import pytest
from anthropic.types import MessageParam
from openai.types.chat import ChatCompletionUserMessageParam
from pydantic import TypeAdapter

from judgeaudit import InputError, RunStopped, audit_judge, score_items, write_batch
from tests.support.scoring import rubric
from tests.support.server import Response, claude, failure
from tests.support.traces import PNG, PNG_BYTES, PNG_URL, image_part, openai_chat, with_image

REPLY = json.dumps({"explanation": "So.", "score": 4})


def validated(kind, message):
    """Pydantic checks an iterable only as it is read, and drops the keys that it does not know."""
    adapter = TypeAdapter(kind)
    content = list(adapter.validate_python(message)["content"])
    assert content == message["content"]
    return content


def saved(folder, item):
    folder.mkdir(exist_ok=True)
    (folder / "items.jsonl").write_text(json.dumps(item))
    return folder / "items.jsonl"


def test_openai_gets_an_image_part_in_its_place(score, server):
    assert score([with_image()]).scored == 1
    before, image, after = validated(ChatCompletionUserMessageParam, server.requests[0].body["messages"][-1])
    assert ("Look:" in before["text"], image, "What colour?" in after["text"]) == (True, image_part(), True)


def test_gemini_is_sent_no_gif_and_no_call_is_made(score, server):
    gif = {"type": "image_url", "image_url": {"url": "data:image/gif;base64,R0lGODlhAQABAAAAACw="}}
    both = [with_image(), {"id": "moving", "input": [{"role": "user", "content": [gif]}], "output": "Red."}]
    with pytest.raises(InputError, match='id "moving" has a GIF, which Gemini does not take'):
        score(both, judge="gemini:m")
    assert server.requests == []
    assert (score(both).scored, score(both[:1], judge="gemini:m").scored) == (2, 1)


def test_anthropic_gets_an_image_block(score, server):
    server.respond = lambda _: claude(REPLY)
    assert score([with_image()], judge="anthropic:m").scored == 1
    _, image, _ = validated(MessageParam, server.requests[0].body["messages"][-1])
    assert image == {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}


def test_ollama_gets_a_list_of_images(score, server):
    server.respond = lambda _: Response({"message": {"content": REPLY}, "done_reason": "stop"})
    assert score([with_image()], judge="ollama:m").scored == 1
    message = server.requests[0].body["messages"][-1]
    assert (message["images"], PNG in message["content"]) == ([PNG], False)


@pytest.mark.parametrize(
    ("judge", "kind"), [("openai:m", ChatCompletionUserMessageParam), ("anthropic:m", MessageParam)]
)
def test_batch_files_hold_images(tmp_path, run, judge, kind):
    (file,) = write_batch([with_image()], rubric(), judge, run, tmp_path / "out").files
    written = json.loads(Path(file.path).read_text())
    body = written["body"] if "body" in written else written["requests"][0]["params"]
    assert PNG in json.dumps(validated(kind, body["messages"][-1])[1])


def test_a_tools_screenshot_and_the_answers_of_a_swapped_pair_keep_their_places(score, server):
    other = image_part("data:image/gif;base64,R0lGODlh")
    item = {"id": "a", "output_a": openai_chat([image_part()]), "output_b": [other]}
    score([item], rubric({"type": "pairwise"}), concurrency=1)
    images = [[part for part in each.prompt if part["type"] != "text"] for each in server.requests]
    assert images == [[image_part(), other], [other, image_part()]]


def test_a_file_beside_the_items_is_stored_in_the_run_and_a_new_one_is_judged_again(score, server, tmp_path, run):
    items, picture = saved(tmp_path / "data", with_image("car.png")), tmp_path / "data" / "car.png"
    picture.write_bytes(PNG_BYTES)
    assert [score(items).requests, score(items).requests, server.requests[0].prompt[1]] == [1, 0, image_part()]
    picture.write_bytes(PNG_BYTES + b"more")
    assert score(items).requests == 1
    picture.unlink()
    result = audit_judge(run, items=items)
    assert f'<img src="data:image/png;base64,{PNG[:80]}' in result.to_html()
    assert PNG[:80] not in result.model_dump_json()


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("../outside.png", "outside the folder"),
        ("{root}/outside.png", "outside the folder"),
        ("file://{root}/outside.png", "outside the folder"),
        ("link.png", "outside the folder"),
        ("{server}/car.png", "never fetched"),
        ("absent.png", "there is no image"),
        ("pipe.png", "there is no image"),
        ("items.jsonl", "not a PNG"),
        ("large.png", "past the limit of 5 MB"),
        ("data:image/svg+xml;base64,PHN2Zz4=", "not a PNG"),
        ("data:image/png;base64,A", "not base64"),
    ],
)
def test_other_images_are_refused_before_any_call(score, server, tmp_path, run, place, cause):
    folder = tmp_path / "data"
    items = saved(folder, with_image(place.format(root=tmp_path, server=server.root)))
    (tmp_path / "outside.png").write_bytes(PNG_BYTES)
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "large.png").write_bytes(PNG_BYTES + bytes(5 * 10**6))
    os.mkfifo(folder / "pipe.png")
    with pytest.raises(InputError, match=f'id "a", input, message 1, part 2: .*{cause}'):
        score(items)
    assert (server.requests, run.exists()) == ([], False)


def test_many_images_have_a_limit_together(score, tmp_path):
    parts = [image_part(f"{number}.png") for number in range(5)]
    for number in range(5):
        (tmp_path / f"{number}.png").write_bytes(PNG_BYTES + bytes(4_500_000 + number))
    with pytest.raises(InputError, match="20 MB for one item"):
        score(saved(tmp_path, {"id": "a", "output": parts}))


@pytest.mark.parametrize("judge", ["ollama:m", "openai:m", "anthropic:m"])
def test_ollama_is_asked_first_since_it_drops_images_in_silence(score, server, run, judge):
    server.pages["/api/version"] = {"version": "0.24.0"}
    server.respond = lambda _: Response({"capabilities": ["completion"]})
    with pytest.raises(InputError, match="takes no images"):
        score([with_image()], judge=judge)
    assert ([each.path for each in server.requests], run.exists()) == (["/api/show"], False)


def test_a_server_that_turns_an_image_away_stops_the_run(score, server):
    server.respond = lambda _: failure(400, "Invalid content type. image_url is only supported by certain models.")
    with pytest.raises(RunStopped, match="takes no images"):
        score([with_image() | {"id": str(n), "output": str(n)} for n in range(9)], concurrency=1)
    assert len(server.requests) == 1


def test_the_mock_says_that_it_takes_none_and_a_function_gets_them(run):
    item = {"id": "a", "input": with_image()["input"][0]["content"], "output": "Red."}
    result = score_items([item], rubric(), "mock", run, dry_run=True)
    assert ("takes no images" in result.notes[0], PNG in str(result.dry_run.prompt)) == (True, False)
    assert score_items([item], rubric(), f"python:{__name__}:counts_images", run).scored == 1


def counts_images(item, criterion):
    return sum(image.data == PNG and image.marker in item.shown.input for image in item.images)


def test_image_data_in_plain_text_is_named(run):
    result = score_items([{"id": "a", "output": f"![car]({PNG_URL})"}], rubric(), "mock", run, dry_run=True)
    assert "the judge sees no image" in result.notes[0]
