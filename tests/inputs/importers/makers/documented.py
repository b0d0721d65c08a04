"""Runs the lines that docs/importing.md gives for a platform's export."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[4] / "docs/importing.md"


def export_as_documented(platform, **names):
    lines = re.search(rf"^### {platform}\n\n```py\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)[1]
    exec(lines, names)
