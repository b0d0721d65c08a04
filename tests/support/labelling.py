"""The `label` command's server, in this process."""

import threading
from contextlib import contextmanager
from queue import Queue
from types import SimpleNamespace
from unittest.mock import patch

from judgeaudit import label_answers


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
