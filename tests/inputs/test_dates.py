from datetime import date
from zoneinfo import ZoneInfo

import pytest

from judgeaudit.inputs.dates import DateReader, UnreadableDate


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-14", "2026/03/14", "20260314", "2026-03-14 09:30", "2026-03-14T09:30:00.123456789Z", "2026-W11-6"),
        *("14/03/2026", "3/14/2026 9:30 PM", "14.03.2026", "14.3.2026 09:30", "14 March 2026", "Mar 14, 2026"),
        *("Sat, 14 Mar 2026 09:30:00 GMT", "Sun Mar 15 2026 00:30:00 GMT+0100 (Central European Standard Time)"),
        *("2026-03-13T22:00:00-05:00", "2026-03-15 08:00:00+0900", "2026-03-14T10:00:00+01:00[Europe/Paris]"),
        *("1773480600", "1773480600.5", "1773480600000", "1773480600000000000", "46095", "46095.75"),
        *("14-Mar-26", "2026031409", "20260314093000", "2026-03-14/2026-03-20"),
    ],
)
def test_one_day_as_people_and_platforms_write_it(text):
    assert DateReader([text]).day(text) == date(2026, 3, 14)


def test_a_day_begins_where_the_user_says():
    reader = DateReader([], ZoneInfo("America/Los_Angeles"))
    assert [reader.day(each).day for each in ("2026-03-14T03:00Z", "2026-03-14 03:00", "2026-07-14T07:30Z")] == [
        13,
        14,
        14,
    ]


@pytest.mark.parametrize(("other", "month"), [("25/04/2026", 4), ("04/25/2026", 3)])
def test_another_row_settles_the_order(other, month):
    assert DateReader(["03/04/2026", other]).day("03/04/2026").month == month


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["03/04/2026"], r'3 April 2026 \(`date_order="dmy"`\) or 4 March 2026 \(`date_order="mdy"`\)'),
        (["25/04/2026", "04/26/2026"], "another order than other rows"),
        (["14 March"], "lacks its month or its whole year"),
        (["2026-03-14 09:30 IST"], "names the zone IST"),
        (["2026-02-30"], "is not a date"),
        (["14 March 2026 09:30 +2500"], "is not a date"),
        (["soon"], "is not a date"),
        (["12"], "is not a date"),
        (["1970-01-01"], "in the year 1970"),
    ],
)
def test_a_date_that_could_be_two_days_or_none_is_refused(texts, message):
    with pytest.raises(UnreadableDate, match=message):
        list(map(DateReader(texts).day, texts))
