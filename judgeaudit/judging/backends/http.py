"""What all HTTP backends share: the round trip, and the way a response becomes an attempt."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from judgeaudit.core.item import mend_surrogates
from judgeaudit.core.scale import parse_number
from judgeaudit.errors import InputError, RunStopped
from judgeaudit.judging.backends.base import (
    MAX_BYTES_WITH_LOGPROBS,
    MAX_REPLY_BYTES,
    Backend,
    Options,
    TryAgain,
    too_large,
)
from judgeaudit.judging.backends.endpoint import USUAL_TIMEOUT, Endpoint, TooLarge
from judgeaudit.judging.backends.http_errors import NO_IMAGES, Fault, SchemaRefused, outcome_of, without_quotations
from judgeaudit.judging.backends.logprobs import LogprobsSupport, logprobs_json
from judgeaudit.judging.backends.thoughts import EMPTY
from judgeaudit.judging.backends.vision import says_it_has_no_vision
from judgeaudit.judging.params import with_params
from judgeaudit.judging.prompt import PROMPT_VERSION, Call
from judgeaudit.store.records import Attempt, Setup

_USUAL_SIZE_STEPS = (512, 1000)
_PAST_THE_HALF = (1, 2, 3, 4, 12, 13)
"""From 0.30.11 a cut leaves half the context, plus half the leading tokens that are always kept: 4, 5, 24 or 25."""
# What tokenizers never join: words, groups of digits, runs of marks, and a few characters of a script without spaces.
_AT_LEAST_A_TOKEN = re.compile(r"[\u2e80-\ud7ff]{1,3}|[^\w\s]?[^\W\d\u2e80-\ud7ff]+|\d{1,3}|[^\w\s]+")
_MARGIN = 1.1


def was_cut(call: Call, tokens: int | None) -> bool:
    """The count must be one that a cut leaves, and too small for the text sent.

    Too small alone is not enough, since some servers leave cached tokens out of the count.
    """
    if not tokens or not _is_left_by_a_cut(tokens):
        return False
    return sum(len(_AT_LEAST_A_TOKEN.findall(message["content"])) for message in call.messages) > _MARGIN * tokens


def _is_left_by_a_cut(tokens: int) -> bool:
    contexts = [tokens, *(2 * (tokens - extra) for extra in _PAST_THE_HALF)]
    return any(size > 0 and size % step == 0 for size in contexts for step in _USUAL_SIZE_STEPS)


_TOP_LOGPROBS = 20
"""The most that OpenAI, Ollama and vLLM allow."""


class HttpBackend(Backend):
    """A provider says how a body is written and how one is read. Neither step touches the network."""

    may_be_ollama = False
    """Ollama's compatible routes cut a long prompt without saying so."""

    def __init__(self, provider: str, model: str, options: Options, endpoint: Endpoint) -> None:
        if not model:
            raise InputError(f"--judge: name a model, as in {provider}:MODEL.")
        self._endpoint = endpoint
        self._timeout = options.timeout or USUAL_TIMEOUT
        self._schema_refused = False
        self._logprobs = LogprobsSupport()
        self.setup = Setup(
            provider=provider,
            model=model,
            address=endpoint.address,
            settings=options.settings,
            params=options.params,
            prompt_version=PROMPT_VERSION,
        )

    @abstractmethod
    def write_body(self, messages: list[dict[str, Any]], schema: dict[str, Any] | None) -> dict[str, Any]: ...

    @abstractmethod
    def message_with_images(self, call: Call) -> dict[str, Any]:
        """The user message, in the provider's own form."""

    @abstractmethod
    def read_body(self, body: Any) -> Attempt:
        """Read a successful response. One of another shape may raise any lookup or type error."""

    def logprobs_in(self, body: Any) -> Any:
        """The list of tokens in a response that `read_body` has read, as the server sent it."""
        return None

    @property
    def withholds_probabilities(self) -> bool:
        return self._logprobs.is_lacking

    @property
    def refusal_of_probabilities(self) -> str:
        return self._logprobs.refusal

    def _asks_logprobs(self, call: Call) -> bool:
        if not self.setup.probabilities:
            return False
        return self.setup.asks_probabilities(call.question.criterion) and self._logprobs.may_ask(call)

    def _whole_body(self, body: dict[str, Any], with_logprobs: bool) -> dict[str, Any]:
        params = dict(self.setup.params)
        if self.setup.probabilities:
            top = params.pop("top_logprobs", _TOP_LOGPROBS)  # some servers allow fewer
            body = body | {"logprobs": True, "top_logprobs": top} if with_logprobs else body
        return with_params(body, params)

    def output_mode(self, call: Call) -> str:
        if call.question.schema is None:
            return "text"
        return "plain_json" if self._schema_refused else "json_schema"

    def request_body(self, call: Call) -> dict[str, Any]:
        messages = [*call.messages[:-1], self.message_with_images(call)] if call.images else call.messages
        body = self.write_body(messages, None if self._schema_refused else call.question.schema)
        return self._whole_body(body, self._asks_logprobs(call))

    def check_params(self) -> None:
        self._whole_body(self.write_body([{"role": "user", "content": ""}], {}), with_logprobs=True)
        params = json.dumps(self.setup.params)
        if self._endpoint.hide(params) != params:
            raise InputError("--param: a value holds the key or a secret of the address, and would be stored. Drop it.")

    async def ask(self, call: Call) -> Attempt:
        # All before the wait, in which another call may find that the schema or log-probabilities are refused.
        mode, body, asks_logprobs = self.output_mode(call), self.request_body(call), self._asks_logprobs(call)
        limit = MAX_BYTES_WITH_LOGPROBS if asks_logprobs else MAX_REPLY_BYTES
        try:
            response = await self._endpoint.post(body, self._timeout, limit)
            attempt = self.read_response(*response, mode, call, may_drop_logprobs=asks_logprobs)
        except TooLarge:
            return too_large(limit)._replace(output_mode=mode)
        except SchemaRefused:
            self._schema_refused = True
            self._logprobs.forget_doubt(call)
            raise
        self._logprobs.learn(attempt, call, asks_logprobs)
        if self.may_be_ollama and was_cut(call, attempt.input_tokens):
            cause = f"The server cut the prompt to {attempt.input_tokens} tokens. Enlarge its context."
            return attempt._replace(status="too_long", explanation=cause)
        return attempt

    def read_response(
        self,
        status: int,
        headers: Mapping[str, str],
        text: str,
        mode: str = "json_schema",
        call: Call | None = None,
        *,
        may_drop_logprobs: bool = False,
    ) -> Attempt:
        """`mode` is the output mode in which `call` was made. `may_drop_logprobs` if a retry can go without them."""
        try:
            body = json.loads(self._endpoint.hide(text))
        except (ValueError, RecursionError):
            body = None
        error = _error_in(body)
        if status == 200 and not error:
            try:
                attempt = self.read_body(body)._replace(output_mode=mode)
            except (LookupError, TypeError, AttributeError):
                raise TryAgain(f"The response is not a chat reply: {self._excerpt(text)}") from None
            if call and self.setup.asks_probabilities(call.question.criterion):
                return attempt._replace(logprobs=logprobs_json(self.logprobs_in(body), attempt.reply))
            return attempt
        if status == 200:  # a gateway passing on its upstream's error
            code = error.get("code")
            status = code if isinstance(code, int) and 400 <= code < 600 else 502
        said = f"The server answered {status}: {self._excerpt(str(error.get('message') or text))}"
        shown = "\n".join(section for _, section in call.sections) if call else ""
        detail = without_quotations(json.dumps(error, ensure_ascii=False) if error else text, shown)
        if call and call.images and NO_IMAGES.search(detail):
            raise RunStopped(f"{self._takes_no_images} {said}")
        fault = Fault(status, headers, detail, said)
        return self._failure(fault, mode, call if may_drop_logprobs else None)

    def _failure(self, fault: Fault, mode: str, call_with_logprobs: Call | None) -> Attempt:
        if call_with_logprobs:
            self._logprobs.check(fault, call_with_logprobs)
        attempt = outcome_of(fault, self.setup, mode == "json_schema")._replace(output_mode=mode)
        if call_with_logprobs and attempt.status == "error":
            self._logprobs.doubt(fault, call_with_logprobs)
        return attempt

    async def check_takes_images(self) -> None:
        may_be_local = self.may_be_ollama or self.setup.provider in ("ollama", "llamacpp")
        if may_be_local and await says_it_has_no_vision(self._endpoint, self.setup.model):
            raise InputError(f"{self._takes_no_images} No call was made.")

    @property
    def _takes_no_images(self) -> str:
        return f'--judge: "{self.setup.model}" takes no images, and the items have some. Use a model with vision.'

    def _excerpt(self, text: str) -> str:
        return " ".join(mend_surrogates(self._endpoint.hide_in_error(text)).split())[:300]

    async def close(self) -> None:
        await self._endpoint.close()


class Usage(NamedTuple):
    """Token counts as a server gave them. `cached` and `cache_write` are parts of `input`."""

    input: object
    output: object
    cached: object = None
    cache_write: object = None


TRUNCATED = "truncated", "The reply was cut short. Raise --max-tokens, or the model's context size."
"""Even text that parses is not safe: 10 may have been cut to 1."""


def completion(reply: object, finish: object, model: object, usage: Usage, failure: tuple[str, str] | None) -> Attempt:
    """An attempt from a response's parts. `failure` is a status and its cause."""
    text = _text(reply)
    if not (failure or text or finish):
        failure = "error", "The server sent no text, and no reason for stopping."
    if not (failure or text):
        failure = "unparsed", f"{EMPTY}. If the model reasons first, raise --max-tokens."
    if usage.input == 0 and not usage.output:  # no call is free of tokens, so zeros stand for "not counted"
        usage = Usage(None, None)
    status, why = failure or ("ok", "")
    return Attempt(
        status,
        mend_surrogates(why),
        retryable=status == "error",
        reply=text,
        finish_reason=_text(finish),
        served_model=_text(model),
        input_tokens=token_count(usage.input),
        cached_tokens=token_count(usage.cached),
        cache_write_tokens=token_count(usage.cache_write),
        output_tokens=token_count(usage.output),
    )


def token_count(value: object) -> int | None:
    if isinstance(value, float | str):  # as a gateway or a data frame may write a count
        number = parse_number(str(value))
        value = int(number) if number is not None and number.is_integer() else None
    return value if isinstance(value, int) and 0 <= value < 2**63 else None


def text_of_blocks(blocks: list[Any]) -> str:
    """Leaves out the blocks that hold a model's thoughts."""
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def _text(value: object) -> str | None:
    return mend_surrogates(value) if isinstance(value, str) else None


def _error_in(body: Any) -> dict[str, Any]:
    """Gemini wraps an error in a list, and OpenRouter may put one in a choice."""
    match body:
        case {"error": error} | [{"error": error}, *_] if error:
            pass
        case {"choices": [{"error": error}, *_]} if error:
            pass
        case _:
            return {}
    return error if isinstance(error, dict) else {"message": error}
