"""What a user would paste from the terminal stays on one line."""

import shlex

import pytest

from judgeaudit.advice import Command, Option, PythonWording, worded_by
from judgeaudit.cli.flags import FlagWording
from judgeaudit.report.document import Bullets, Document, Note, Paragraph, Part, Quote, Quotes
from judgeaudit.report.renderers.terminal import WIDTH, print_document
from tests.support.tables import write

LONG = "a folder with a long name/" * 4


@pytest.mark.parametrize("wording", [FlagWording(), PythonWording()])
@pytest.mark.parametrize(
    "advice",
    [
        Option("accept", "Ann's  second sprint"),
        Option("accept", LONG),
        Option("human", ["first sheet.csv", "second.csv"]),
        Option("run", "x" * 100),
        Command("audit", f"{LONG}run.db", human="labels.csv", gate=True),
    ],
)
def test_advice_is_never_broken(wording, advice, capsys):
    with worded_by(wording):
        typed = str(advice)
    for lead in range(0, 40, 3):
        text = f"{'x ' * lead}give {typed}, and then go on {'and on ' * 12}"
        print_document(Document("Title", [Part([Paragraph(text), Note("Next", text), Bullets([text])])]))
        printed = capsys.readouterr().out
        assert printed.count(typed) == 3 and printed.split()[: len(text.split())] == text.split()
        assert all(len(line) <= WIDTH for line in printed.splitlines() if typed not in line)


def test_a_quoted_answer_is_wrapped_whatever_it_holds(capsys):
    print_document(Document("Title", [Part([Quotes("", [Quote("q1", {"Answer": f"--x '{LONG}'"})], essential=1)])]))
    assert WIDTH // 2 < max(map(len, capsys.readouterr().out.splitlines())) <= WIDTH


@pytest.mark.slow
def test_the_hint_to_accept_an_alarm_can_be_pasted(cli):
    rows = [(f"q{n}", n // 60, n % 2) for n in range(360)]
    sprint = "Spring release sprint {} of the customer support team"
    write("items.csv", [{"id": name, "output": "a", "sprint": sprint.format(period)} for name, period, _ in rows])
    write("scores.csv", [{"id": name, "score": score if period < 3 else 1} for name, period, score in rows])
    command = ("monitor", "scores.csv", "--items", "items.csv", "--period", "sprint")
    (hint,) = (line for line in cli(*command).stdout.splitlines() if "--accept" in line)
    assert cli.json(*command)["alarms"]
    assert cli(*command, *shlex.split(hint[hint.index("--accept") :])).stdout.count("--accept") == 0
