"""The names under which people log each part of an answer."""

import re

_NAMES = {
    "input": """
        input inputs question prompt query instruction request user user_message user_input user_query user_prompt
        user_question user_text user_msg human human_message customer_message customer_question input_text prompt_text
        question_text query_text request_body input_messages problem task utterance q
    """,
    "output": """
        output outputs answer response completion reply prediction predicted pred generation generated assistant
        assistant_message assistant_response assistant_reply bot bot_reply bot_response bot_message bot_answer
        ai_response ai_message ai_answer ai_reply agent_response agent_reply model_output model_response model_answer
        llm_output llm_response llm_answer actual_output generated_text generated_answer predicted_answer final_answer
        output_text response_text answer_text completion_text response_body output_messages chatbot_response a
    """,
    "reference": """
        reference references reference_answer reference_output expected expected_output expected_answer
        expected_response ground_truth ground_truths ground_truth_answer gold gold_answer golden_answer correct_answer
        true_answer ideal ideal_answer target
    """,
    "context": """
        context contexts passages passage documents document docs retrieved_contexts retrieved_context
        retrieval_context retrieved_docs retrieved_documents retrieved_chunks retrieved chunks sources
    """,
    "id": "id _id uid uuid request_id log_id message_id response_id completion_id record_id event_id trace_id",
    "system": "system model model_name model_id model_version",
    "group": "group session_id conversation_id thread_id chat_id session conv_id",
    "time": "time timestamp created_at created ts datetime date_time start_time logged_at date",
    "error": "error error_message error_msg err exception error_type error_code status status_code",
}
LOGGED_AS = {ours: tuple(theirs.split()) for ours, theirs in _NAMES.items()}
"""For each of judgeaudit's columns, these are the names that mean it, the likeliest first."""

PAIRS = (
    *((f"{stem}_a", f"{stem}_b") for stem in ("output", "response", "answer", "completion", "reply", "conversation")),
    *((f"{stem}_1", f"{stem}_2") for stem in ("output", "response", "answer", "completion", "reply")),
    ("chosen", "rejected"),
    ("chosen_response", "rejected_response"),
    ("response_chosen", "response_rejected"),
)

HEADERS_OF_TEXTS = frozenset(
    {*LOGGED_AS["input"], *LOGGED_AS["output"], *(name for pair in PAIRS for name in pair), "messages"} - {"q", "a"}
)
"""A row that has one of these is a header, in a table that has no ids."""


def plain_name(column: str) -> str:
    """Return a name with its letters and digits alone, so that userMessage, user-message and user_message are one."""
    return re.sub(r"[\W_]+", "", column.casefold())


def named_as(ours: str, columns: list[str]) -> list[str]:
    """Return the columns whose own names mean `ours`, the likeliest first. A nested one goes by its last key."""
    rank = {plain_name(name): place for place, name in reversed(list(enumerate(LOGGED_AS[ours])))}
    own = {column: plain_name(column.rpartition(".")[2]) for column in columns}
    return sorted((each for each in columns if own[each] in rank), key=lambda each: (each.count("."), rank[own[each]]))
