"""Hashes of what an audit read. They are of the content, so row order and file format don't change them."""

import hashlib
from collections.abc import Iterable

from judgeaudit.core.answer_record import steps_hash
from judgeaudit.core.item import Item
from judgeaudit.study.panel import Panel


def fingerprints(panels: list[Panel]) -> dict[str, str]:
    catalog, one_a_criterion = panels[0].catalog, {panel.criterion.name: panel for panel in panels}.values()
    parts = {
        "scores": (part for panel in panels for part in panel.judgments.as_bytes(panel.criterion.name, catalog)),
        "labels": (part for panel in one_a_criterion for part in panel.label_bytes()),
        "items": (_as_bytes(item) for item in map(catalog.items.get, catalog.ids) if item),
    }
    return {name: digest for name, content in parts.items() if (digest := _hash(content))}


def _as_bytes(item: Item) -> bytes:
    return (item.model_dump_json(exclude={"contents"}) + (steps_hash(item) or "")).encode()


def _hash(parts: Iterable[bytes]) -> str | None:
    total, empty = hashlib.sha256(), True
    for part in parts:
        total.update(part)
        empty = False
    return None if empty else total.hexdigest()[:12]
