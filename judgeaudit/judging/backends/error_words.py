"""The words by which providers' errors are told apart. faults.py says what follows from each."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


# Never "quota" or "billing" alone: Gemini's limit for one minute has both words.
SPENT = _any_of(
    r"insufficient_quota|credit_balance|(usage|spend)_limit",  # OpenAI
    r"credit balance|API usage limits|billing_error",  # Anthropic
    r'"quotaId": "[^"]*PerDay|limit: 0\b(?!\.\d)|credits are depleted|spending cap',  # Gemini
    r"key limit exceeded|models-per-day",  # OpenRouter
)
BY_THE_MINUTE = _any_of(r"tokens per min|\bTPM\b|rate.limit")
BAD_KEY = _any_of(r"API_KEY_INVALID|invalid.api.key|API key (not valid|expired)|(valid|incorrect) API key")
NO_PERMISSION = _any_of(r"\bkey\b|api.?key|permission|credential|authenticat|authoriz|have access|country")
NO_MODEL = _any_of(r"model_not_found|invalid model|not a valid model|unknown.model|unexpected model name")

OVERFLOW = _any_of(
    r"context_length_exceeded|exceed_context_size|maximum context (length|limit)|maximum (model|prompt) length",
    r"(prompt|input) is too long|exceeds the maximum number of tokens|reduce the length of the messages",
    r"\b(request|prompt|inputs?|messages?)\b[^\"]{0,80}(exceeds?|longer than|greater than)[^\"]{0,40}"
    r"(context[ _](length|size|window|limit)|configured limit|max_model_len)",
    r"max_(completion_)?tokens\W* must be at least 1, got (-\d|0\b)",  # vLLM: what the prompt leaves for a reply
    r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)",  # TGI
    r"string too long[^\"]*\"[^}]*\"messages|messages[^\"]{0,40}string too long",  # OpenAI
)
"""It is this prompt that does not fit."""
CONTEXT = _any_of(r"context[ _](length|size|window|limit)")
FULL_CACHE = _any_of(r"context size has been exceeded|KV.cache")
"""llama.cpp's slots share one cache, so the same call may pass once the others have ended."""
RAN_OUT = _any_of(
    r"(tokens|output limit)\W* (was |were |has been )?reached|could not finish the message",
    r"(reached|hit) (the |its )?\W?max\w*[ _]((output|completion)[ _])?tokens",
)

FILTERED = _any_of(
    r"content[ _](filter|policy|management policy)|invalid_prompt|flagged_input|(input|prompt|content) was flagged",
    r"(cyber|bio)_policy|ResponsibleAIPolicyViolation|our (safety system|usage polic)",
    r"PROHIBITED_CONTENT|data_inspection_failed",
)
PASSING = _any_of(r"unavailable|timed? ?out|try again|retry|temporar|overloaded|filter_error|internal (server )?error")

NO_IMAGES = _any_of(
    r"image.(input|url) is (not supported|only supported)",
    r"not? (support\w*|accept\w*) (for )?(image input|vision|multimodal)",
    r"not a multi.?modal model|missing data required for image input|no endpoints found that support image",
)
NO_SCHEMA = _any_of(r"response.(format|schema)|json.schema|output.(config|format)|structured.output|grammar")
NO_LOGPROBS = _any_of(r"log.?prob")
BAD_GENERATION = _any_of(r"json_validate_failed|failed_generation")
"""One reply missed the schema, which the server does take."""
NO_UPSTREAM = _any_of(r"handle the requested parameters")
SETTING = _any_of(r"temperature|max_(completion_|output_|new_)?tokens")
NOT_TAKEN = _any_of(
    r"unsupported|not (\w+ )?(support|permitted|allowed)|deprecated|unrecognized|unknown|extra_forbidden",
    r"invalid[ _](value|type|')|(above|below)_m(ax|in)_value|too large|must be|should be|maximum allowed",
)

_WORD = re.compile(r"\\[nrt]|(\w+)")
_QUOTATION_WORDS = 3
_SEARCHED_CHARACTERS = 100_000


def without_quotations(detail: str, shown: str) -> str:
    """Blanks what an error repeats of the item, which may itself speak of quotas, keys or context windows."""
    detail, size = " ".join(detail[:_SEARCHED_CHARACTERS].split()), _QUOTATION_WORDS
    item_words = list(filter(None, _WORD.findall(shown)))
    phrases = {tuple(item_words[start : start + size]) for start in range(len(item_words))}
    words, kept = [match for match in _WORD.finditer(detail) if match[1]], list(detail)
    for start in range(len(words) - size + 1):
        phrase = words[start : start + size]
        if tuple(word[0] for word in phrase) in phrases:
            first, last = phrase[0].start(), phrase[-1].end()
            kept[first:last] = " " * (last - first)
    return "".join(kept)
