"""Works out which columns of a file of logs hold the input, the answer and the rest, or says that it can't tell."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from judgeaudit.core.item import ANSWER_COLUMNS, as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.inputs.column_names import PAIRS, named_as, plain_name
from judgeaudit.inputs.content.conversation import entries_of
from judgeaudit.inputs.content.envelopes import request_in
from judgeaudit.inputs.dates import DateReader, UnreadableDate
from judgeaudit.inputs.nested import nested_columns, question_and_answer, turns_in
from judgeaudit.inputs.table import unpack_data

_SAMPLED_ROWS = 200
_DEEPEST, _MOST_KEYS = 3, 50
_WORDS = {
    "input": re.compile(r"question|prompt|query|input|instruction|request"),
    "output": re.compile(r"answer|response|output|completion|reply|predict|generat|gpt|claude|llama|gemini"),
}
_ABOUT_A_TEXT = re.compile(
    r"(ids?|time|ms|tokens?|count|length|len|type|format|status|code|version|name|lang|language|score|rating|label"
    r"|cost|date|url|model|category|template|headers?|method|reason|_at)$|^system|^(is|has)_"
)
_OF_A_REFERENCE = re.compile(r"expected|reference|gold|correct|true|truth|ideal|target")
_OF_A_MODEL = re.compile(r"pred|generat|model|llm|actual|completion")
_MAY_NAME_SOMETHING = ("user", "human", "task", "request", "problem", "assistant", "bot", "q", "a")
"""A column with one of these names may hold a name or a letter, and no text."""
_TEXT_KEYS = ("text", "content", "message")
_ONE_WORD = re.compile(r"[!-~]*")
_NUMBER = re.compile(r"[-+\d.,:e ]*|true|false", re.IGNORECASE)
_BESIDE_THE_INPUT = ("system_prompt", "system_message", "history", "chat_history", "conversation_history", "tool_calls")


class Layout(NamedTuple):
    columns: dict[str, str]
    """These map judgeaudit's names to the file's."""
    shows: list[str]
    """These are further columns, without which an answer can't be judged."""
    notes: list[str]


class Unclear(Exception):
    """The names of the columns leave doubt on the input or the answer."""

    def __init__(self, candidates: dict[str, dict[str, str]]) -> None:
        super().__init__(candidates)
        self.candidates = candidates
        """For "input", "output" or both, these are the columns that may hold it, each with a sample."""


def layout_of(columns: Mapping[str, list[Any]], named: Mapping[str, str]) -> Layout:
    """Return what each column holds. `named` has the columns that the user has mapped, which stand."""
    logs = _Logs(columns, named)
    logs.find_texts()
    logs.find_the_rest()
    return Layout(logs.taken, logs.shows, logs.notes)


def describes_traffic(headers: list[str]) -> bool:
    """Tell whether any of these columns says when, in which session or by which model an answer was given."""
    return any(named_as(ours, headers) for ours in ("id", "time", "group", "system", "error"))


class _Logs:
    def __init__(self, columns: Mapping[str, list[Any]], named: Mapping[str, str]) -> None:
        self._columns = columns
        self._samples = {
            path: sample for name, cells in columns.items() for path, sample in _with_inner(name, _sample(cells))
        }
        self._named = named
        self.taken = dict(named)
        self.shows: list[str] = []
        self.notes: list[str] = []

    @property
    def _free(self) -> list[str]:
        return [name for name in self._samples if name not in self.taken.values()]

    def _cells(self, path: str) -> list[Any]:
        return self._columns.get(path) or nested_columns(self._columns, [path]).get(path, [])

    def _texts(self, path: str) -> list[str]:
        return ["" if cell is None else as_text(cell).strip() for cell in self._cells(path)]

    def find_texts(self) -> None:
        doubts: dict[str, list[str]] = {}
        if self.taken.keys().isdisjoint(ANSWER_COLUMNS) and (outputs := self._take_output()) is not None:
            doubts["output"] = outputs
        if "input" not in self.taken and (inputs := self._take_input(doubts.get("output", []))) is not None:
            doubts = {"input": inputs} | doubts
        if doubts:
            others = sorted(self._unexplained(), key=lambda name: not self._is_prose(name)) or self._free
            if len(doubts) == 2 and not any(doubts.values()):
                others = [name for name in others if self._is_prose(name)] or others
            raise Unclear(
                {
                    ours: {name: as_text(self._samples[name][0]) for name in names or others}
                    for ours, names in doubts.items()
                }
            )

    def _take_output(self) -> list[str] | None:
        """Take the answer's column and return None, or else return those that it may be."""
        found = self._candidates("output")
        by_name = {plain_name(name.rpartition(".")[2]): name for name in self._free}
        for pair in PAIRS:
            sides = [by_name[key] for name in pair if (key := plain_name(name)) in by_name]
            if len(sides) == 2 and set(found) <= set(sides):
                self.taken |= {"output_a": sides[0], "output_b": sides[1]}
                return None
        if not found:
            found = [name for name in self._samples if self._ends_with_answers(name)]
        keys = [name for name in found if name.rpartition(".")[2] in ("answer", "answers")]
        models = [name for name in found if _OF_A_MODEL.search(name)]
        has_a_reference = "reference" in self.taken or named_as("reference", self._free)
        if len(found) == 2 and len(keys) == len(models) == 1 and keys != models and not has_a_reference:
            self.taken["reference"], found = keys[0], models
        if len(found) != 1:  # the names that often stand for a reference go last
            return sorted(found, key=lambda name: ("human" in name, name in ("answer", "output")))
        self.taken["output"] = found[0]
        return None

    def _take_input(self, outputs: list[str]) -> list[str] | None:
        """Take the input's column, if there is one, and return None. Or else return those that it may be."""
        output = self.taken.get("output", "")
        found = self._candidates("input") + [name for name in self._free if turns_in(self._samples[name][0])]
        found = [name for name in _outermost(list(dict.fromkeys(found))) if name not in outputs]
        if output in self._samples and self._ends_with_answers(output):
            found = [output]
        elif len(found) == 1 and self._ends_with_answers(found[0]) and self._repeats_the_answer(found[0], output):
            self.taken["output"] = found[0]
        by_name = {name.rpartition(".")[2]: name for name in found}
        if by_name.keys() == {"instruction", "input"} and not named_as("context", self._free):
            self.taken.setdefault("context", by_name["input"])
            found = [by_name["instruction"]]
        if len(found) == 1:
            self.taken["input"] = found[0]
            return None
        if found:
            return found
        prose = [name for name in self._unexplained() if self._is_prose(name) and name not in outputs]
        return prose if prose and self._named.keys().isdisjoint(ANSWER_COLUMNS) else None

    def _candidates(self, ours: str) -> list[str]:
        """Return the columns whose names suggest an input or an answer, and whose cells do not speak against it."""
        other = "output" if ours == "input" else "input"
        exact = named_as(ours, self._free)
        found = [name for name in exact if name.rpartition(".")[2] not in _MAY_NAME_SOMETHING or self._is_prose(name)]
        for name in self._unexplained():
            key = name.rpartition(".")[2]
            is_named_so = _WORDS[ours].search(key) and not (ours == "input" and _WORDS[other].search(key))
            is_a_body = key == "body" and _WORDS[ours].search(name) and self._is_a_message(name)
            if is_a_body or (is_named_so and not (_ABOUT_A_TEXT.search(key) or _OF_A_REFERENCE.search(key))):
                found += [name] if name not in exact and not self._is_numeric(name) else []
        # Of an object of the user's own and a text inside it, the text is meant.
        inner = (f"{name}.{key}" for name in found for key in _TEXT_KEYS)
        found += [name for name in inner if name in self._free and name not in found and self._is_prose(name)]
        found = [name for name in found if not any(each.startswith(f"{name}.") for each in found)]
        found = [name for name in found if not _OF_A_REFERENCE.search(name.rpartition(".")[0])]
        return [
            name
            for place, name in enumerate(found)
            if not any(self._cells(name) == self._cells(earlier) for earlier in found[:place])
        ]

    def _unexplained(self) -> list[str]:
        """Return the free columns whose names mean nothing else that is known."""
        roles = ("reference", "context", "id", "system", "group", "time", "error")
        known = {name for ours in roles for name in named_as(ours, self._free)}.union(_BESIDE_THE_INPUT)
        return [name for name in self._free if name not in known]

    def _is_prose(self, name: str) -> bool:
        sample = self._samples[name]
        if any(each.startswith(f"{name}.") for each in self._samples):
            return self._is_a_message(name)
        return not self._is_numeric(name) and not all(_ONE_WORD.fullmatch(as_text(cell)) for cell in sample)

    def _is_numeric(self, name: str) -> bool:
        return all(_NUMBER.fullmatch(as_text(cell)) for cell in self._samples[name])

    def _is_a_message(self, name: str) -> bool:
        return any(map(_is_an_envelope, self._samples[name]))

    def _ends_with_answers(self, name: str) -> bool:
        """Tell whether most cells are a whole conversation, with both the user's turn and the answer to it."""
        sample = self._samples[name]
        return sum(all(question_and_answer(turns_in(cell))) for cell in sample) * 2 > len(sample)

    def _repeats_the_answer(self, name: str, output: str) -> bool:
        rows = zip(self._cells(name)[:_SAMPLED_ROWS], self._cells(output), strict=False)
        same = [question_and_answer(turns_in(cell))[1] == answer for cell, answer in rows if answer]
        return sum(same) * 2 > len(same)

    def find_the_rest(self) -> None:
        if "system" in self._free and "system" not in self.taken and self._holds_instructions("system"):
            self.taken["system_prompt"] = "system"
            self.shows.append("system_prompt")
        self.shows += [name for name in _BESIDE_THE_INPUT if name in self._free and name not in self.shows]
        checks: dict[str, Callable[[str], bool]] = {
            "reference": self._may_be_a_reference,
            "context": bool,
            "system": lambda name: not self._holds_instructions(name),
            "group": self._may_be_a_group,
            "time": self._holds_times,
            "error": lambda name: "status" not in name or not all(self._has_an_answer()),
        }
        for ours, fits in checks.items():
            found = (name for name in named_as(ours, self._free) if name == ours or fits(name))
            if ours not in self.taken and (name := next(found, None)):
                self.taken[ours] = name
        if "id" not in self.taken:
            self._take_id()

    def _holds_instructions(self, name: str) -> bool:
        return any(len(text := as_text(cell)) > 60 or len(text.split()) > 3 for cell in self._samples[name])

    def _may_be_a_reference(self, name: str) -> bool:
        """A target that is one of a few codes, beside answers in prose, is a language or an audience."""
        return name != "target" or self._is_prose(name) or len(set(self._texts(name))) > 10

    def _may_be_a_group(self, name: str) -> bool:
        """A group takes the place of the question as what ties answers, so it must not tie fewer of them."""
        groups = self._texts(name)
        questions = self._texts(self.taken.get("input", ""))
        return len(set(groups)) > 1 and (len(set(groups)) < len(groups) or len(set(questions)) == len(questions))

    def _holds_times(self, name: str) -> bool:
        for order in ("dmy", "mdy"):
            with suppress(UnreadableDate):
                reader = DateReader((), order=order)
                return all(reader.moment(as_text(cell).strip()) for cell in self._samples[name])
        return False

    def _has_an_answer(self) -> list[bool]:
        return list(map(bool, self._texts(self.taken.get("output") or self.taken.get("output_a", ""))))

    def _take_id(self) -> None:
        """Take a column that differs in every row. An `id` that repeats names something else, such as a session."""
        answered, beside = self._has_an_answer(), self.taken.get("output", "").rpartition(".")[0]
        for name in named_as("id", self._free):
            ids = [text for text, kept in zip(self._texts(name), answered, strict=False) if kept]
            repeats = len(set(ids) - {""}) < len(ids) - ids.count("")
            if name == "id" and repeats:
                self.taken[self._meaning_of_repeats(name)] = name
                self.notes.append('The column "id" repeats, so it can\'t tell the answers apart.')
            elif name == "id" or (all(ids) and not repeats and name.rpartition(".")[0] in ("", beside)):
                self.taken["id"] = name
                return

    def _meaning_of_repeats(self, name: str) -> str:
        ids = self._texts(name)
        asked = set(zip(ids, self._texts(self.taken.get("input", "")), strict=False))
        if "system" in self.taken and len(asked) == len(set(ids)) and "case" not in {*self.taken, *self._free}:
            return "case"
        return "logged_id" if "group" in self.taken or len(set(ids)) == 1 else "group"


def _sample(cells: list[Any]) -> list[Any]:
    """Return some of the cells that hold anything, from all over the column."""
    filled = [cell for cell in cells if cell not in (None, "", [], {})]
    return filled[:: len(filled) // _SAMPLED_ROWS + 1]


def _with_inner(path: str, sample: list[Any], depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """Yield a column's sample, and one for each key of the objects in it. An API's request or reply stays whole."""
    if not sample:
        return
    yield path, sample
    objects = [each for each in map(unpack_data, sample) if isinstance(each, dict)] if depth < _DEEPEST else []
    keys = list(dict.fromkeys(key for each in objects for key in each))[:_MOST_KEYS]
    if any(map(_is_an_envelope, objects)) and not any(map(_has_its_own_answer, objects)):
        keys = [key for key in keys if key in ("model", "created", "error")]
    for key in keys:
        yield from _with_inner(f"{path}.{name_key(key)}", _sample([each.get(key) for each in objects]), depth + 1)


def _is_an_envelope(cell: Any) -> bool:
    given = unpack_data(cell)
    return not isinstance(given, str) and (entries_of(given) is not None or request_in(given) is not None)


def _has_its_own_answer(record: dict[str, Any]) -> bool:
    """Tell whether an object that looks like a request is a record of the user's, with the answer beside its prompt."""
    asks = not record.keys().isdisjoint({"messages", "prompt", "input"})
    return asks and "object" not in record and bool(named_as("output", list(record)))


def _outermost(names: list[str]) -> list[str]:
    return [name for name in names if not any(name.startswith(f"{other}.") for other in names)]
