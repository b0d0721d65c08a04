"""Reads the prices of Bedrock and Vertex AI from the list that comes with LiteLLM, without importing it.

genai-prices has one price for all regions, and gives Vertex AI that of the Gemini API. Either can be far too low.
"""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from judgeaudit.judging.backends.clouds.places import bedrock_region, vertex_location

_LIST = "litellm/model_prices_and_context_window_backup.json"
_LONG_PROMPT = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@dataclass(frozen=True)
class Listing:
    rates: dict[str, Any]
    surcharge: float
    """The factor by which this region costs more than the rates say."""

    def cost(self, fresh: int, cached: int, cache_write: int, output: int, tier: str) -> float:
        """Return the dollars that these tokens cost. Raise LookupError if the tier has no price."""
        sent = fresh + cached + cache_write
        steps = [(int(step[2]), step[1]) for step in map(_LONG_PROMPT.fullmatch, self.rates) if step]
        _, length = max([(0, ""), *(step for step in steps if sent > 1000 * step[0])])
        ending = length + (tier and f"_{tier.removeprefix('service_tier=')}")
        rate = self.rates[f"input_cost_per_token{ending}"]
        return self.surcharge * float(
            fresh * rate
            + cached * self.rates.get(f"cache_read_input_token_cost{ending}", rate)
            + cache_write * self.rates.get(f"cache_creation_input_token_cost{ending}", rate)
            + output * self.rates[f"output_cost_per_token{ending}"]
        )


def listing_of(model: str) -> Listing | None:
    """Return the prices of a model named bedrock/MODEL or vertex_ai/MODEL, in the region that its calls go to."""
    cloud, _, name = model.partition("/")
    name, listed = name.removeprefix("converse/"), _price_list()
    region = bedrock_region(name) if cloud == "bedrock" else vertex_location()
    for each in (f"{cloud}/{region}/{name}", f"{cloud}/{name}", name):
        rates = listed.get(each, {})
        if rates.get("litellm_provider", "").startswith(cloud):
            return Listing(rates, 1 if region == "global" else rates.get("regional_endpoint_uplift_multiplier", 1))
    return None


@cache
def _price_list() -> dict[str, dict[str, Any]]:
    try:
        return dict(json.loads(Path(str(distribution("litellm").locate_file(_LIST))).read_bytes()))
    except OSError:  # a later LiteLLM may keep it elsewhere, and the price is then unknown
        return {}
