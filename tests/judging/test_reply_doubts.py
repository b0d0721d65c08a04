"""A list's number, a score that is only mentioned and a draft among thoughts never become the score."""

import pytest

from judgeaudit.core.item import Item
from judgeaudit.core.scale import Binary, Ordinal, Pairwise
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.judging.prompt import Call, criterion_prompt
from judgeaudit.judging.reply import read_reply, with_score
from judgeaudit.store.records import Attempt
from tests.support.replies import MENTIONS, THOUGHTS
from tests.support.scoring import rubric

FIVE = Ordinal(min=1, max=5)
PATTERNS = [None, r"(?i)score: (\d)", r"(\d)", r"(\d)\W*$", r"(?s).*(\d)"]


def read(reply, **criterion):
    loaded = load_rubric(rubric(**criterion))
    call = Call(criterion_prompt(loaded, loaded.criteria[0]), Item(id="q", output="Paris."))
    attempt = with_score(Attempt("ok", reply=reply), call)
    return attempt.score or attempt.status


@pytest.mark.parametrize("pattern", [*PATTERNS, r"^(\d)", r"(?i)score:\s*(\d)"])
@pytest.mark.parametrize(
    "reply",
    [
        "Reasons for the score:\n\n1. It is accurate.\n2. It is short.\n\nRating: 5",
        "Here is how I reached my score:\n1. The facts are right.\n2. The tone is good.\n\n**5**",
        "Score:\n1. It is accurate.\n2. It is short.",
        "Score:\n1.\nIt is accurate.\n2.\nIt is short.",
        "**Score:**\n\n1) Accurate\n2) Short",
        "Score: 1. It is accurate. 2. It is short.",
        "1. Accurate.\n1. Short.\n1. Kind.",
        "1. Fluency: 5",
        "1 - poor\n2 - fair\n3 - good",
    ],
)
def test_a_lists_number_is_no_score(reply, pattern):
    assert read_reply(reply, FIVE, pattern=pattern).value in (5, None)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("mention", MENTIONS)
def test_a_mention_by_itself_is_unparsed(mention, pattern):
    assert read_reply(mention.replace("@", "5"), FIVE, pattern=pattern)[:2] == ("unparsed", None)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize(
    "reply",
    [
        "The claim about salt is wrong.\nRating: 2\nConfidence score: 5",
        "Maximum score: 5\nThis answer earns 2.",
        "Clarity score: 5\nBut the facts are wrong, so overall I give it 2.",
        "Clarity\nScore: 5\n\nOverall: 2",
        "Score: 5. Wait, no. 2",
        "Score: 5\nOn reflection I lower it to 2.",
        "Score: 5\n\n[[2]]",
        '{"score": 5}\nActually, I would rate it a 2.',
    ],
)
def test_a_verdict_in_other_words_is_never_passed_over(reply, pattern):
    assert read_reply(reply, FIVE, pattern=pattern).value in (2, None)


@pytest.mark.parametrize("reply", ['{"score": 5, "final_score": 2}', '{"clarity": {"score": 5}, "overall": 2'])
def test_a_part_in_json_is_no_score(reply):
    assert read_reply(reply, FIVE).status == "unparsed"


@pytest.mark.parametrize("pattern", [None, r"(\d)"])
@pytest.mark.parametrize(("opening", "closing"), THOUGHTS)
def test_thoughts_are_dropped_closed_or_not(opening, closing, pattern):
    def value(reply, shown=""):
        return read_reply(reply, FIVE, shown, pattern).value

    draft = "Hm.\nScore: 2\nIt may be better.\n"
    assert value(f"{opening}{draft}{closing}4") == 4
    assert value(f"{draft}{closing}4") == 4
    assert value(f"{opening}{draft}") is None
    assert value(f"{opening}{draft}{closing}") is None
    assert value(f"{opening}{draft}{closing}4", shown=f"{opening}Paris?{closing}Paris.") == 4
    assert value(f"{draft}{closing}It is good.", shown=f"Paris?{closing}Paris.") is None


@pytest.mark.parametrize(
    "reply",
    [
        "Let me see. <think>\nScore: 2",
        "<think>a</think><think>\nScore: 2",
        "<think><analysis>a</analysis>\nScore: 2",
        "```thinking\nScore: 2\n```\nIt is good.",
    ],
)
def test_thoughts_need_not_come_first_or_once(reply):
    assert read_reply(reply, FIVE).status == "unparsed"


@pytest.mark.parametrize("word", ["abstained", "not_applicable", "N/A"])
@pytest.mark.parametrize(
    "reply", ["[THINK]\nScore: @\n[/THINK]Fine.", "Were it empty, score: @\nRating: 4", "Score: 4\nVerdict: @"]
)
def test_words_in_place_of_a_score_are_doubted_alike(reply, word):
    assert read(f"Score: {word}", allow_not_applicable=True) in ("abstained", "not_applicable")
    assert read(reply.replace("@", word), allow_not_applicable=True) == "unparsed"


def test_word_scales():
    labels = {"correct": "pass"}
    for reply in ("It is not correct.", "It is partly correct.", "The correct answer is Rome."):
        assert read_reply(reply, Binary(), "", r"\b(correct)\b", labels).status == "unparsed"
    assert read_reply("Score: pass\nOverall it fails.", Binary()).status == "unparsed"
    assert read_reply("It gives no source. Is it right? No.\nScore: pass", Binary()).value == 1
    assert read_reply("A close call: B", Pairwise(), pattern="^([AB])").status == "unparsed"
    assert read_reply("A is better.", Pairwise(), pattern="^([AB])").value == 1
    assert read_reply("I give it a chance.\nScore: B", Pairwise()).value == 0


@pytest.mark.parametrize(
    "reply",
    [
        "1. It is accurate.\n2. It is short.\n\nScore: 4",
        "Reasons for the score:\n1. Accurate.\n2. Short.\nFinal score: 4",
        "Score: 4.\n1. Accurate.\n2. Short.",
        "**Score:**\n4",
        "## Evaluation\n- **Overall Score:** 4",
        "It is not perfect, and the reference says more. Score: 4",
        "It is not perfect, so my score: 4",
        "I would give it 5 if it cited a source.\nScore: 4",
        'It says "2 + 2 = 5", and misses step 3.\nScore: 4',
        "Score: 4\n<reasoning>Nearly a 5.</reasoning>",
        "<think>Score: 2</think><answer>4</answer>",
        "Good score: 4",
        'Here is my evaluation of the answer:\n```json\n{"score": 4}\n```',
        'Based on the rubric and the reference, here is my judgment:\n{"score": 4}',
        'Comparing it with the reference answer:\n\n{"explanation": "Close.", "score": 4}',
        'It does not contain errors.\n{"explanation": "If not, score: 1", "score": 4}',
    ],
)
def test_a_plain_verdict_is_still_read(reply):
    assert read(reply) == "4"


@pytest.mark.parametrize(
    ("pattern", "reply"),
    [
        (r"Clarity: (\d)", "Clarity: 4\nAccuracy: 2\nOverall: 3"),
        (r"(?<=Clarity score: )(\d)", "Clarity score: 4\nOverall: 3"),
        (r"Confidence: (\d)", "Rating: 2\nConfidence: 4"),
        (r"Rating: (\d)$", "Rating: 2\nOn reflection it is better.\nRating: 4"),
        (r"Rating: (\d)", "Rating: 4\nConfidence score: 5"),
        (r"^(\d)", "4. The answer is good."),
        (r"\[\[(\d)\]\]", "It is not perfect. Rating: [[4]]"),
        (r"</reasoning>\s*(\d)", "<reasoning>Perhaps 2.</reasoning> 4"),
        (r'"rating": "?(\d)', '{"why": "It is not like the reference", "rating": "4"}'),
    ],
)
def test_a_pattern_still_says_where_the_score_is(pattern, reply):
    assert read(reply, score_pattern=pattern) == "4"


def test_a_score_may_go_by_the_one_name_that_the_template_gives_it():
    assert read("Fluency score: 4", template="{{ output }} End with Fluency score: N") == "4"
    assert read("Fluency score: 4", template="{{ output }} Give Fluency score: N, then Final score: N") == "unparsed"
