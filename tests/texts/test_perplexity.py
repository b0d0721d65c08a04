import json
import math
from pathlib import Path

import numpy as np
import pytest

from judgeaudit.api.texts import measure_perplexity
from judgeaudit.stats.estimate import Confidence
from judgeaudit.texts.perplexity import mean_nll


@pytest.mark.parametrize("items", [[[1 / 2, 1 / 8]], [[1 / 4, 1 / 4]], [[1 / 2, 1 / 2], [1 / 16], []]])
def test_perplexity_weighs_each_token_once(cli, items):
    rows = [{"id": n, "token_logprobs": [math.log(p) for p in item]} for n, item in enumerate(items)]
    Path("items.json").write_text(json.dumps(rows))
    [found] = cli.json("perplexity", "items.json")["systems"]
    assert (found["perplexity"]["value"], found["without_logprobs"]) == (4, items.count([]))
    assert "perplexity 4:" in cli("perplexity", "items.json").stdout


def test_systems_are_apart_and_groups_are_clustered():
    rows = [{"id": n, "system": "ab"[n % 2], "group": n // 4, "token_logprobs": [-1 - n % 2]} for n in range(40)]
    found = [(each.mean_nll.value, each.mean_nll.method) for each in measure_perplexity(rows).systems]
    assert found == [(1, "clustered envelope"), (2, "clustered envelope")]


@pytest.mark.parametrize("bad", [0.5, -9999])
def test_impossible_values_are_refused_by_row(cli, bad):
    Path("items.csv").write_text(f"id,token_logprobs\na,[-1]\nb,[{bad}]\n")
    result = cli("perplexity", "items.csv")
    assert result.exit_code == 2 and f"row 3: token_logprobs holds {bad}" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("groups", "size", "skew"), [(10, 1, 0.5), (30, 1, 1), (100, 1, 1), (15, 5, 0.7)])
def test_the_interval_covers_skewed_losses(groups, size, skew):
    random, group, covered = np.random.default_rng(0), np.repeat(np.arange(groups), size), []
    for seed in range(300):
        tokens = random.geometric(0.02, len(group)).astype(float)
        losses = random.gamma(tokens, random.lognormal(-(skew**2) / 2, skew, groups)[group])
        found = mean_nll(tokens, losses, group, Confidence(seed=seed, draws=1000))
        covered.append(found.low <= 1 <= found.high)
    assert np.mean(covered) >= 0.93
