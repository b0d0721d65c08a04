"""Offline labelling pages for tests."""

import base64
import csv
import struct
import zlib

from judgeaudit import sample_for_labelling
from tests.support.tables import rows, rubric

FIRST_CHOICE, SECOND_CHOICE = "#choices button:nth-child(1)", "#choices button:nth-child(2)"


def answers(size, score="pass", asked=None, **texts):
    """What `sample` and `audit` are given. Each answer's text is its id, unless `texts` has another."""
    scores = rows([score] * size)
    items = [{"id": row["id"], "output": row["id"]} | texts for row in scores]
    return {"scores": scores, "items": items, "rubric": asked or rubric()}


def page_of(folder, given, n=None):
    sample_for_labelling(n=n or len(given["scores"]), out=folder / "sheet.csv", page=folder / "page.html", **given)
    return folder / "page.html"


def png_url(width, height):
    """A transparent image with black lines across it."""

    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    lines = b"".join(b"\0" + bytes([0, 255 * (line % 40 < 4)]) * width for line in range(height))
    chunks = (
        (b"IHDR", struct.pack(">II5B", width, height, 8, 4, 0, 0, 0)),
        (b"IDAT", zlib.compress(lines)),
        (b"IEND", b""),
    )
    return (
        "data:image/png;base64,"
        + base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)).decode()
    )


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def labels_in(path):
    return {row["id"]: row["score"] for row in table(path) if row["score"]}
