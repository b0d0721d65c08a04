from typing import get_type_hints

from judgeaudit.judging.choices import Choices, JudgingOptions


def test_type_checkers_see_the_options_that_are_taken():
    assert get_type_hints(JudgingOptions) == get_type_hints(Choices)
