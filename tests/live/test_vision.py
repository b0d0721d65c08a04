"""A real vision model behind `transformers serve`, which scripts/test-live has prepared."""

import csv
import json
import os
import struct
import subprocess
import sys
import zlib
from base64 import b64encode
from pathlib import Path

import pytest

from tests.live.servers import free_port, wait_until_loaded

pytestmark = pytest.mark.live

COLOURS = {"red": (220, 0, 0), "green": (0, 170, 0), "blue": (0, 0, 220)}


def png(colour, side=64):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    pixels = zlib.compress((b"\0" + bytes(colour) * side) * side)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


@pytest.fixture
def vision_model():
    if not (model := os.environ.get("JUDGEAUDIT_LIVE_VISION_MODEL")):
        pytest.skip("JUDGEAUDIT_LIVE_VISION_MODEL does not name a model's folder")
    port = free_port()
    command = [os.environ["JUDGEAUDIT_LIVE_TRANSFORMERS"], "serve", model]
    command += f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=os.environ | offline) as process:
        try:
            wait_until_loaded(process, port)
            yield model, f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_the_model_names_the_colour_of_each_picture(vision_model, tmp_path, monkeypatch):
    """The items differ only in their pixels: two pictures are files, and one is base64."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    model, url = vision_model
    (tmp_path / "1.png").write_bytes(png(COLOURS["red"]))
    (tmp_path / "2.png").write_bytes(png(COLOURS["green"]))
    places = ["1.png", "2.png", f"data:image/png;base64,{b64encode(png(COLOURS['blue'])).decode()}"]
    items = [
        {"id": str(number), "output": [{"type": "image_url", "image_url": {"url": place}}]}
        for number, place in enumerate(places)
    ]
    (tmp_path / "items.json").write_text(json.dumps(items))
    # So small a model cannot follow the default prompt.
    rubric = {
        "name": "colour",
        "template": "{{ output }}\nWhat color is this image? Answer with one word.",
        "score_pattern": r"(?i)\b(red|green|blue)\b",
        "criteria": [{"name": "colour", "question": "Which?", "scale": {"type": "nominal", "labels": list(COLOURS)}}],
    }
    (tmp_path / "rubric.yaml").write_text(json.dumps(rubric))

    def judgeaudit(*arguments):
        subprocess.run([Path(sys.executable).with_name("judgeaudit"), *arguments], cwd=tmp_path, check=True)

    options = f"--rubric rubric.yaml --run run.db --base-url {url} --temperature 0 --max-tokens 20 --concurrency 1"
    judgeaudit("score", "items.json", "--judge", f"openai:{model}", *options.split())
    judgeaudit("export", "run.db", "--out", "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig") as scores:
        assert {row["id"]: row["score"] for row in csv.DictReader(scores)} == {"0": "red", "1": "green", "2": "blue"}
