import shutil
from pathlib import Path

import pytest


@pytest.fixture
def case(cli, tmp_path):
    """Copies the files of one of the cases into the folder that `cli` runs in. Their labels are simulated."""
    return lambda name: shutil.copytree(Path(__file__).with_name("cases") / name, tmp_path, dirs_exist_ok=True)
