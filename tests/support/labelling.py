"""The `label` command's server, in this process."""

import threading
import time
from contextlib import contextmanager
from queue import Queue
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import pytest

from judgeaudit import label_answers


@pytest.fixture
def out(tmp_path):
    return tmp_path / "labels.csv"


class PageClient:
    """Makes the requests that the page makes."""

    def __init__(self, address):
        self.client = httpx.Client(base_url=address, trust_env=False, timeout=60)

    def state(self):
        return self.client.get("state").raise_for_status().json()

    def rows(self, count):
        count = min(count, self.state()["total"])
        pages = (self.client.get("rows", params={"start": n, "count": min(50, count - n)}) for n in range(0, count, 50))
        return [row for page in pages for row in page.raise_for_status().json()["rows"]]

    def ids(self, count):
        return [row["id"] for row in self.rows(count)]

    def give(self, row, label, column="score"):
        return self.client.post("label", json={"row": row, "column": column, "label": label})

    def note(self, row, note):
        self.client.post("note", json={"row": row, "note": note}).raise_for_status()

    def label_by(self, truth, count, column="score"):
        """Gives each of the first answers that lacks one its label in `truth`, and returns those answers' ids."""
        given = self.state()["labels"]
        ids = {
            n: each for n, each in enumerate(self.ids(count)) if column not in given.get(str(n), {}).get("scores", {})
        }
        for number, each in ids.items():
            self.give(number, truth[each], column).raise_for_status()
        return list(ids.values())

    def wait_for(self, holds):
        for _ in range(1200):
            if holds(state := self.state()):
                return state
            time.sleep(0.05)
        raise AssertionError(state)


@contextmanager
def labelling(scores, out, results=None, **options):
    """Gives the page's address. Leaving the block is Ctrl-C, and the result is then added to `results`."""
    started, stop = Queue(), threading.Event()

    def open_page(address):
        started.put(address)
        stop.wait()
        raise KeyboardInterrupt

    def run():
        try:
            ([] if results is None else results).append(label_answers(scores, out, **options))
        except Exception as error:
            started.put(error)

    thread = threading.Thread(target=run)
    with patch("judgeaudit.api.label.webbrowser", SimpleNamespace(open=open_page)):
        thread.start()
        address = started.get()
    try:
        if isinstance(address, Exception):
            raise address
        yield address
    finally:
        stop.set()
        thread.join()
    if not started.empty():
        raise started.get()
