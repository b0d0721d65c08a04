"""Hashes of what an audit read. They are of the content, so row order and file format don't change them."""

import hashlib
from collections.abc import Iterable

import numpy as np

from judgeaudit.study.catalog import Catalog, Rows
from judgeaudit.study.panel import Panel


def fingerprints(panels: list[Panel]) -> dict[str, str]:
    catalog, labels = panels[0].catalog, {panel.criterion.name: panel.labels for panel in panels}
    parts = {
        "scores": (part for panel in panels for part in _rows(panel.criterion.name, panel.judgments, catalog)),
        "labels": (part for name, rows in labels.items() for part in _rows(name, rows, catalog)),
        "items": (item.model_dump_json().encode() for item in map(catalog.items.get, catalog.ids) if item),
    }
    return {name: digest for name, content in parts.items() if (digest := _hash(content))}


def _rows(criterion: str, rows: Rows, catalog: Catalog) -> Iterable[bytes]:
    if len(rows):
        ratings = rows.ratings
        for texts in ([criterion], map(catalog.ids.__getitem__, rows.item.tolist()), ratings.source, ratings.order):
            yield "\0".join(texts).encode()
        yield np.nan_to_num(ratings.value, nan=np.inf).astype("<f8").tobytes()


def _hash(parts: Iterable[bytes]) -> str | None:
    total, empty = hashlib.sha256(), True
    for part in parts:
        total.update(part)
        empty = False
    return None if empty else total.hexdigest()[:12]
