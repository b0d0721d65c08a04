import pytest
from statsmodels.stats.proportion import proportion_confint


@pytest.mark.parametrize(("passes", "cases"), [(37, 50), (90, 100), (0, 7), (7, 7), (1, 1000)])
def test_intervals_match_statsmodels(cli, passes, cases):
    result = cli.json("interval", passes, cases, "--level", 0.9)
    for name, method in {"exact": "beta", "wilson": "wilson", "normal": "normal"}.items():
        expected = proportion_confint(passes, cases, 0.1, method)
        assert (result[name]["low"], result[name]["high"]) == pytest.approx(expected, abs=1e-9)


def test_37_of_50(cli):
    text = cli("interval", 37, 50).stdout
    assert "0.618 to 0.862" in text and "0.620 to 0.860" in text and "Quote the exact" in text


@pytest.mark.parametrize("counts", [(51, 50), (0, 0), (1, 10**400)])
def test_bad_counts_are_refused(cli, counts):
    result = cli("interval", *counts)
    assert result.exit_code == 2 and "give 37 and then 50" in result.stderr
