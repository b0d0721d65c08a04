"""What holds whether or not the litellm extra is installed."""

import subprocess
import sys

import pytest

from judgeaudit.errors import InputError


def test_without_the_extra_the_judge_names_the_install_command(score, monkeypatch, run):
    monkeypatch.setitem(sys.modules, "litellm", None)
    with pytest.raises(InputError, match=r'pip install "\.\[litellm\]"'):
        score(judge="litellm:bedrock/a-model")
    assert not run.exists()


@pytest.mark.slow
def test_other_commands_import_none_of_the_extra():
    code = (
        "import sys, judgeaudit.cli, judgeaudit.plugins, judgeaudit.judging.backends.clouds.backend\n"
        "judgeaudit.cli.app(['score', '--help'], standalone_mode=False)\n"
        "assert not {'litellm', 'botocore', 'google.auth', 'azure'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
