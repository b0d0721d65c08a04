"""Runs a platform's own server for as long as a maker needs it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress


@contextmanager
def running(arguments, health_url):
    """Run this Python with these arguments in an empty folder, and wait until the address answers."""
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen([sys.executable, *arguments.split()], cwd=folder, start_new_session=True)
        try:
            wait_for(health_url, process)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()


def wait_for(url, process):
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return
        time.sleep(0.3)
    sys.exit("The server did not start.")
