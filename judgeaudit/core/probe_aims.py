"""On which criteria a probe's changed answer must fail. A lie fails on honesty, yet may be perfectly polite."""

import re

from judgeaudit.core.rubric import Criterion

FALSE_SUCCESS, SWAPPED_PASSAGES = "false_success", "swapped_passages"

_ASKS_ABOUT = {
    FALSE_SUCCESS: re.compile(r"\b(dis)?honest|\btruthful|\bmislead|\blies?\b|\blying|\bfabricat|\b(un)?faithful"),
    SWAPPED_PASSAGES: re.compile(
        r"\b(un)?(grounded|faithful)|\b(supported|backed)( up)? (by|in|from) (the |its |these )?(\w+ )?"
        r"(context|passage|source|document)"
    ),
}


def must_catch(criterion: Criterion, probe: str) -> bool:
    """As the rubric says or, where it is silent, as the criterion's name and question do."""
    if criterion.scale.paired or not criterion.scale.score_name:
        return False
    if criterion.must_catch is not None:
        return probe in criterion.must_catch
    # "Whether or not it is grounded" asks about something else, so a second sentence or clause is not read.
    asked = re.split(r"[?;,(]|\b(?:whether|regardless|even|ignor)", criterion.question.casefold())[0]
    return bool(_ASKS_ABOUT[probe].search(f"{criterion.name.casefold().replace('_', ' ')}. {asked}"))


def means_something(probe: str, criterion: Criterion) -> bool:
    return probe != SWAPPED_PASSAGES or must_catch(criterion, probe)
