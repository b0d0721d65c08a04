import pytest

from judgeaudit import load_judge
from tests.judging.backends.conftest import _no_provider_is_set_up  # noqa: F401
from tests.judging.conftest import _quick_and_keyless, server  # noqa: F401
from tests.support import scoring


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def load(server):  # noqa: F811
    """Loads a judge that calls the test server, and closes it after the test."""
    loaded = []

    def load(rubric=None, judge="openai:m", **options):
        loaded.append(load_judge(rubric or scoring.rubric(), judge, **{"base_url": server.url, **options}))
        return loaded[-1]

    yield load
    for each in loaded:
        each.close()
