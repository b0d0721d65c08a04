"""A simulated judge with faults that can be dialled in. Its replies go through the real parser."""

import asyncio
import json
import math
import random
import re

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from judgeaudit.core.item import Item, as_text
from judgeaudit.core.rubric import Criterion, Rubric, name_key
from judgeaudit.core.scale import Scale, parse_number
from judgeaudit.errors import InputError
from judgeaudit.inputs.items import unpack_json
from judgeaudit.judging.backends.base import Backend, Options
from judgeaudit.judging.prompt import PROMPT_VERSION, Call
from judgeaudit.store.records import Attempt, Setup, digest

QUALITY = "mock_quality"
_TIE_MARGIN = 0.05


class Faults(BaseModel):
    """All but `fail_rate` and `seed` are in units of quality, which runs from 0 to 1."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    noise: float = Field(0.1, ge=0)
    length_bias: float = 0.0
    position_bias: float = 0.0
    leniency: float = 0.0
    fail_rate: float = Field(0.0, ge=0, le=1)
    seed: int = 0


class Mock(Backend):
    def __init__(self, faults: str, options: Options) -> None:
        if options.base_url:
            raise InputError("--base-url: the mock calls no server. Use --judge openai:MODEL, or drop the flag.")
        pairs = (pair.partition("=") for pair in faults.split(",") if pair.strip())
        try:
            self._faults = Faults.model_validate({name.strip(): value.strip() for name, _, value in pairs})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f'--judge: the mock cannot take "{first["loc"][0]}={first["input"]}" ({first["msg"]}). '
                f"It takes {', '.join(Faults.model_fields)}, as in mock:noise=0.1,length_bias=0.3."
            ) from None
        self.setup = Setup(
            provider="mock",
            settings=self._faults.model_dump() | options.settings,
            params=options.params,
            prompt_version=PROMPT_VERSION,
            fields_read=(QUALITY,),
        )

    def objection(self, item: Item, rubric: Rubric) -> str | None:
        try:
            for criterion in rubric.criteria:
                _given_quality(item, criterion)
        except ValueError:
            return (
                f'{QUALITY} "{(item.field(QUALITY) or "")[:60]}" cannot be used. '
                "Give a number from 0 to 1, or an object with one for each criterion."
            )
        return None

    async def ask(self, call: Call) -> Attempt:
        await asyncio.sleep(0)  # lets Ctrl-C and other tasks in
        faults, criterion = self._faults, call.question.criterion
        chance = random.Random(digest(faults.seed, call.sections, criterion.name, call.repeat, call.order))
        noise = chance.gauss(0, faults.noise)
        if chance.random() < faults.fail_rate:
            reply = "I cannot decide."
        else:
            quality = self._preference(call) if call.order else self._quality(call)
            quality = min(1.0, max(0.0, quality + noise))
            explanation = f"Simulated: the mock saw a quality of {quality:.2f}."
            height = quality if criterion.direction > 0 else 1 - quality
            reply = json.dumps({"explanation": explanation, "score": _score(height, criterion.scale)})
        return Attempt("ok", reply=reply, served_model="mock", cost=0.0)

    def _quality(self, call: Call) -> float:
        (answer,) = call.answers.values()
        given = _given_quality(call.item, call.question.criterion)
        quality = _overlap(answer, call.item.reference) if given is None or not answer.strip() else given
        return quality + self._faults.leniency + self._faults.length_bias * _length(answer)

    def _preference(self, call: Call) -> float:
        """For the answer shown first; a half is a tie."""
        first, second = call.answers.values()
        given, reference = _given_quality(call.item, call.question.criterion), call.item.reference
        if given is None:
            lead = (_overlap(first, reference) - _overlap(second, reference)) / 2
        else:
            lead = given - 0.5 if call.order == "AB" else 0.5 - given
        longer = _length(first) - _length(second)
        return 0.5 + lead + self._faults.position_bias + self._faults.length_bias * longer


def _given_quality(item: Item, criterion: Criterion) -> float | None:
    given = unpack_json(item.fields.get(QUALITY))
    if isinstance(given, dict):
        given = {name_key(str(name)): value for name, value in given.items()}.get(name_key(criterion.name))
    if given is None:
        return None
    quality = parse_number(as_text(given))
    if quality is None or not 0 <= quality <= 1:
        raise ValueError(given)
    return quality


def _overlap(answer: str, reference: str | None) -> float:
    """The share of the reference's words that the answer has; a half where there is no reference."""
    if not answer.strip():
        return 0.0
    wanted, given = (set(re.findall(r"\w+", text.casefold())) for text in (reference or "", answer))
    return len(wanted & given) / len(wanted) if wanted else 0.5


def _length(answer: str) -> float:
    """-1 at 72 characters, 0 at 180 and +1 at 450, within ±1.5."""
    return min(1.5, max(-1.5, math.log(max(len(answer), 1) / 180, 2.5)))


def _score(height: float, scale: Scale) -> float | str:
    """`height` runs from 0 at the bottom of the scale to 1 at its top."""
    low, high = scale.bounds
    if scale.paired:
        return scale.label(0.5 if abs(height - 0.5) <= _TIE_MARGIN else float(height > 0.5))
    value = min(high, low + height * (high - low))
    if scale.values:
        value = min(scale.values, key=lambda level: abs(level - value))
    return value if scale.numeric else scale.label(value)
