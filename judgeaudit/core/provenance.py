"""How a judge's scores were made."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.rubric import Rubric
from judgeaudit.core.wording import listed

DERIVED = "recipe"
"""The provider of a judge that is made from others' scores."""


class Provenance(BaseModel):
    """Of the current scores or, where there are none, of the probes. A figure that was not recorded is None."""

    model_config = ConfigDict(frozen=True)

    judge_hash: str
    """Of the provider, model, address and settings."""
    prompt_hash: str
    provider: str
    model: str
    served_models: dict[str, int]
    """The number of replies from each."""
    temperature: float | None
    """None is the provider's default."""
    max_tokens: int | None
    params: dict[str, Any] = {}
    """The request fields that were added with --param."""
    output_modes: list[str]
    repeats: int
    requests: int
    retries: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """In US dollars."""
    latency_median: float | None
    latency_p95: float | None
    date: str | None
    """Of the latest judgment, in UTC."""

    @property
    def asked(self) -> str:
        return ":".join(filter(None, (self.provider, self.model)))

    @property
    def params_text(self) -> str:
        return ", ".join(f"{name}={json.dumps(self.params[name], sort_keys=True)}" for name in sorted(self.params))

    @property
    def settings(self) -> dict[str, str]:
        """In words, all that makes it another judge if it changes."""
        return {
            "model asked": self.asked,
            "model served": listed(sorted(self.served_models)) or "not recorded",
            "prompt hash": self.prompt_hash,
            "temperature": "default" if self.temperature is None else f"{self.temperature:g}",
            "max tokens": str(self.max_tokens or "default"),
            "request fields": self.params_text or "none",
            "reply format": listed(self.output_modes) or "not recorded",
            "judge hash": self.judge_hash,
        }


def rubric_hash(rubric: Rubric) -> str:
    """Covers what is judged and what passes; not the rubric's name, claim, split, gates or exemptions."""
    judged = rubric.model_dump_json(
        exclude={
            **dict.fromkeys(("name", "claim", "split"), True),
            "criteria": {"__all__": {"gates", "exempt_from", "must_catch"}},
        },
        exclude_defaults=True,
    )
    return hashlib.sha256(judged.encode()).hexdigest()[:12]
