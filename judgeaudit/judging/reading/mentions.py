"""Tells a score that a reply gives from one that it only mentions, by the words around it.

The cues are English. They can only take a score away, and never choose between two.
"""

import re

from judgeaudit.judging.reading.stated import Asked, words_in

_REACH = 300
"""How many characters on either side of a score can bear on it."""

VERDICT_WORDS = frozenset(
    words_in(
        "a accordingly an analysis and answer as assessment assign assigned at award be conclusion d decision "
        "evaluation explanation final justification rationale reasoning "
        "finally follows for give given grade hence here i in is it its json judge judgement judgment m mark my "
        "numeric numerical of our output overall rate rating reply response result revised s score so summary the "
        "therefore this thus total verdict we will would"
    )
)
"""Those that may lead up to a verdict without making it the score of anything else."""

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?][*\"')\u201d]{0,3}\s|[\n\u3002\uff01\uff1f]")
_CONCLUDING = r"\b(?:so|therefore|thus|hence)\b"
_CLAUSE_END = re.compile(
    rf"[,;]\s|\s[-\u2013\u2014]\s|{_CONCLUDING}|\bbut\b|(?=\bI (?:give|rate|assign|award)\b)", re.I
)
_CONCLUSION = re.compile(rf"[,;] (?={_CONCLUDING})", re.I)

_CONDITION = re.compile(
    r"\b(?:if|unless|suppos(?:e|ing)|assuming|otherwise|hypothetical\w*|(?:had|were) (?:it|the))\b", re.I
)
_UNREAL = re.compile(r"\b(?:would|could|might)\b|['\u2019]d\b", re.I)
_WITH_A_CHANGE = re.compile(r"\W*(?:with|without|once|after)\b", re.I)
_OPENS_ON_ANOTHER = re.compile(
    r"\W*(?:if|unless|suppose|had|were|at first|initially|originally|previously|for (?:example|instance|comparison)"
    r"|according to|(?:as )?for the (?:reference|other|previous))\b",
    re.I,
)
_NEGATION = (
    r"not|never|cannot|neither|nor|hardly|no way|(?:rather|less|more|lower|higher) than|instead of|short of|far from"
)
_NOT_YET = r"if|unless|whether|could|might|tempt\w+|almost|nearly|draft|initial\w*|first|guess|tentative\w*|preliminary"
_ANOTHERS = (
    r"reference|previous|prior|earlier|another|others?|gold|baseline|human|annotator|(?:perfect|ideal|flawless)"
    r"|(?:an?|any) (?:\w+ ){1,2}(?:answer|response|reply|one)|(?:answers|responses) (?:that|which|with)"
)
_QUOTING = (
    r"says|(?<!I )(?<!would )(?<!d )say|said|claims?|wrote|writes|reads|states"
    r"|quot\w+|asks?|demands?|contains|includes|ends with|itself"
)
_OF_THE_RUBRIC = (
    r"max(?:imum)?|min(?:imum)?|highest|lowest|top|possible|passing|rubric|level|example|e\.g|format|threshold"
)
_OF_A_PART = r"confidence|certainty|sub-?(?:scores?)?|partial(?:ly)?|partly"
_DENIAL = re.compile(rf"n['\u2019]t\b|\b(?:{_NEGATION})\b", re.I)
_CUE = re.compile(rf"\b(?:{_NOT_YET}|{_ANOTHERS}|{_QUOTING}|{_OF_THE_RUBRIC}|{_OF_A_PART})\b", re.I)
_COMPARING = re.compile(
    r"\b(?:compar\w+ (?:\w+ ){0,2}(?:with|to)|based on|against|using) the (?:reference|rubric)", re.I
)
_SAYS_SCORE = re.compile(r"\b(?:score|rating|grade)\b", re.I)
_TAKEN_BACK = re.compile(
    r"(?:/\d+| out of \d+)?[*\]\"')]{0,3}(?:\?|:\n|,? \(?(?:only )?(?:if|unless|had it|were it)\b"
    r"| (?:would|means|requires|needs|is (?:reserved|for|too|not|only|what|the max\w*)|was|goes to)\b"
    r"| for (?:the |a |an )?(?:reference|other|previous|perfect))",
    re.I,
)
_NAMED_SCORE = re.compile(r"\b((?:[^\W\d_]+[ _-]){0,2}[^\W\d_]+)[\s*:(_-]{1,5}(?:score|rating|grade)[\s*]*[:=]", re.I)
_QUOTATION_MARK = re.compile(r"""(?P<opening>[\u201c\u00ab]|(?<![^\s(:])["'](?=\S))|[\u201d\u00bb"]|'(?!\w)""")


def sentence_before(text: str, start: int) -> str:
    return _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1]


def is_plain_lead(text: str, start: int, asked: Asked) -> bool:
    """Whether nothing qualifies the word "score" at `start`, as "Maximum" or "The reference's" would."""
    lead = _CONCLUSION.split(sentence_before(text, start))[-1]
    return is_plain(lead, asked)


def is_plain(words: str, asked: Asked) -> bool:
    # A stray letter names nothing, unless it is an answer's, as "B" is.
    return {word for word in words_in(words) if len(word) > 1 or word.isascii()} <= VERDICT_WORDS | asked.names


def is_plain_heading(heading: str, asked: Asked) -> bool:
    """A word or two, such as "Clarity:", name what is scored. A longer line is judged by its cues alone."""
    return is_plain(heading, asked) or len(heading.split()) > 3


def is_mention(text: str, start: int, end: int, asked: Asked) -> bool:
    """Whether this statement of a score is denied, supposed, quoted, or made of something else."""
    before = sentence_before(text, start)
    heading, statement = _heading_above(text, start), text[start : min(end, start + _REACH)]
    after = _SENTENCE_END.split(text[end : end + _REACH])[0]
    return (
        _has_cue(before, asked)
        or _has_cue(_COMPARING.sub("", heading), asked)
        or (_SAYS_SCORE.search(before + statement) is not None and not is_plain_heading(heading, asked))
        or _is_supposed(before, after)
        or _TAKEN_BACK.match(text, end) is not None
        or _is_of_a_part(before, statement, asked)
        or _is_quoted(text, start, end, asked)
    )


def _has_cue(lead: str, asked: Asked) -> bool:
    if _OPENS_ON_ANOTHER.match(_CONCLUSION.split(lead)[-1]):
        return True
    *earlier, clause = _CLAUSE_END.split(lead)
    if earlier and not words_in(clause) and _ends_in_quoting(earlier[-1]):
        return True
    # A criterion may itself be called "confidence" or "format".
    return bool(_DENIAL.search(clause)) or any(cue.casefold() not in asked.names for cue in _CUE.findall(clause))


def _ends_in_quoting(clause: str) -> bool:
    return re.search(rf"\b(?:{_QUOTING})\Z", clause, re.I) is not None


def _is_supposed(before: str, after: str) -> bool:
    """ "I would give it 4" is a verdict, until it comes with a condition."""
    before = _CONCLUSION.split(before)[-1]
    return bool(_UNREAL.search(before) and (_CONDITION.search(f"{before} {after}") or _WITH_A_CHANGE.match(before)))


def _is_of_a_part(before: str, statement: str, asked: Asked) -> bool:
    """As in "Clarity score: 5". A name that is inside the statement is one that a user's pattern asked for."""
    clause = re.split(r"[,;]\s", before)[-1]
    named = _NAMED_SCORE.match(opening := clause.lstrip(" \t*#-0123456789.)") + statement)
    return named is not None and named.start(1) < len(opening) - len(statement) and not is_plain(named[1], asked)


def _heading_above(text: str, start: int) -> str:
    """The last sentence of the line that introduces a statement with none of its own, if it is a heading."""
    *above, line = text[max(0, start - _REACH) : start].split("\n")
    lines = [each.strip() for each in above if words_in(each) and not each.lstrip().startswith("```")]
    if words_in(line) - VERDICT_WORDS or not lines:
        return ""
    last = lines[-1]
    is_heading = (
        last.rstrip("*").endswith(":") or last.startswith("#") or (last.startswith("**") and last.endswith("**"))
    )
    return _SENTENCE_END.split(last)[-1] if is_heading else ""


def _is_quoted(text: str, start: int, end: int, asked: Asked) -> bool:
    before = text[max(0, start - _REACH) : start]
    if before.rpartition("\n")[2].lstrip().startswith(">"):
        return True
    # With one more character, so that a mark just before the statement is seen to open something.
    marks = list(_QUOTATION_MARK.finditer(before + "x"))
    if not (marks and marks[-1]["opening"] and _QUOTATION_MARK.search(text, end, end + _REACH)):
        return False
    outside = before[: marks[-1].start()]
    if outside.rstrip().endswith(('":', "{", '",')):  # JSON's own quotation marks
        return False
    lead = _SENTENCE_END.split(outside)[-1]
    stands_alone = not words_in(lead) and not words_in(text[end : end + _REACH].partition("\n")[0])
    return not (stands_alone or (words_in(lead) and is_plain(lead, asked)))
