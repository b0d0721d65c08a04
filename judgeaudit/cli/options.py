"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

# What is studied.
Scores = Annotated[Path, Argument(help="A run file, or a table of any judge's scores.")]
Items = Annotated[Path | None, Option("--items", help="The answers, where the scores lack them.")]
Human = Annotated[Path | None, Option("--human", help="A table of human labels.")]
Rubric = Annotated[str | None, Option("--rubric", help="A rubric file, or a shipped rubric's name.")]
Scale = Annotated[str | None, Option("--scale", help="Without a rubric: the range, such as 1-5.")]
OneJudge = Annotated[str | None, Option(help="Whose scores to use, where there are several judges.")]
By = Annotated[list[str] | None, Option("--by", help="Slice by this column of the items. May be repeated.")]
Where = Annotated[list[str] | None, Option("--where", help="Keep the items with FIELD=V1,V2. May be repeated.")]
OneHalf = Annotated[Literal["tune", "test"] | None, Option("--split", help="Take only this half of the answers.")]

# How it is measured. The choices repeat those of study/pooling.py, which would load numpy; a test holds them equal.
_Poolings = Literal["each", "consensus"]
Raters = Annotated[_Poolings, Option("--raters", help="Use each rater's label, or their consensus.")]
Judgments = Annotated[_Poolings, Option("--judgments", help="Use each repeat and order, or their consensus.")]
LabelDesign = Annotated[
    str | None,
    Option(help="How the labels were drawn, if no sheet says: random, stratified, balanced, handpicked..."),
]
Level = Annotated[float, Option("--level", help="How sure each interval is.")]
Seed = Annotated[int, Option("--seed", help="The same seed gives the same result.")]

# What comes out.
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Html = Annotated[Path | None, Option("--html", help="Write a report that opens offline.")]
Markdown = Annotated[Path | None, Option("--markdown", help="Write a report for a pull request comment.")]
NoExamples = Annotated[bool, Option("--no-examples", help="Leave the answers' texts out of every report.")]
Examples = Annotated[int | None, Option("--examples", help="Show this many answers of each kind.")]
EXAMPLES = 5
"""Of each kind, without --examples or --no-examples."""
Force = Annotated[
    bool, Option("--force", help="Replace an output file whose kind can't be told. Never labels or a run.")
]
Gate = Annotated[bool, Option("--gate", help="Exit 3 on a bad verdict, and 4 on not enough evidence.")]

# Asking a judge.
ItemsToJudge = Annotated[Path, Argument(help="A table of the answers to judge.")]
RubricToJudgeBy = Annotated[str, Option(help="A rubric file, or a shipped rubric's name.")]
JudgeToAsk = Annotated[str, Option(help="mock, python:MODULE:FUNCTION, or PROVIDER:MODEL, such as openai: or ollama:.")]
RunFile = Annotated[Path, Option(help="The run file, such as run.db. The same command resumes it.")]
JudgeName = Annotated[str | None, Option(help="What reports call this judge.")]
Repeats = Annotated[int, Option(help="Ask this many times, to measure noise.")]
BaseUrl = Annotated[str | None, Option(help="The address of your own server.")]
Concurrency = Annotated[int, Option(help="The most calls in flight at once.")]
Only = Annotated[Path | None, Option(help="Judge just the items that have labels in this table.")]
SampleSize = Annotated[int | None, Option(help="Judge a seeded draw of this many items.")]
Temperature = Annotated[float | None, Option(help="Sent only when given.")]
MaxTokens = Annotated[int | None, Option(help="The longest reply. Sent only when given.")]
Params = Annotated[
    list[str] | None, Option(metavar="KEY=JSON", help="Another field for each request, as top_p=0.9. May be repeated.")
]
Timeout = Annotated[
    float | None, Option(help="The most seconds for one whole call. Default: 600, or no limit for a python: judge.")
]
AskAgain = Annotated[
    list[str] | None,
    Option(help="Ask again for these: too_long, truncated, refused, empty or raw_json. May be repeated."),
]
Rpm = Annotated[float | None, Option(help="The most requests a minute.")]
MaxCost = Annotated[float | None, Option(help="Stop before these calls cost more dollars than this.")]
Price = Annotated[str | None, Option(help="Dollars a million input and output tokens, as 2.5,10.")]
BatchPrice = Annotated[
    str | None, Option(help="The batch price in dollars a million input and output tokens. Default: half the list's.")
]
AllowUnparsed = Annotated[bool, Option("--allow-unparsed", help="Go on although the first replies cannot be read.")]
Probabilities = Annotated[
    bool, Option("--probabilities", help="Record the judge's probability for each level, where the provider gives it.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show a prompt and the price, and make no call.")]

# Reading files. `reading.read_options` parses these.
_READING = "Reading files"
Columns = Annotated[
    list[str] | None, Option(help="Another column name, as items.output=answer.", rich_help_panel=_READING)
]
AsText = Annotated[
    list[str] | None,
    Option(help="A column of the items whose JSON is data, and no trace or passages.", rich_help_panel=_READING),
]
LabelWords = Annotated[list[str] | None, Option(help="Another label word, as good=pass.", rich_help_panel=_READING)]
MissingMarkers = Annotated[list[str] | None, Option(help="A marker for no label, as -1.", rich_help_panel=_READING)]
Encodings = Annotated[
    list[str] | None, Option(help="If not UTF-8: cp1252, or human=cp1252 for one table.", rich_help_panel=_READING)
]
LowerIsBetter = Annotated[
    list[str] | None,
    Option(
        metavar="CRITERION", help="It measures a fault: true, yes and high scores are bad.", rich_help_panel=_READING
    ),
]
SameQuestion = Annotated[
    bool, Option("--same-question", help="The question was only reworded since labelling.", rich_help_panel=_READING)
]
SameAnswers = Annotated[
    bool, Option("--same-answers", help="The labels are of the answers as last scored.", rich_help_panel=_READING)
]


def examples_wanted(examples: int | None, no_examples: bool) -> int:
    if no_examples:
        return 0
    return EXAMPLES if examples is None else examples
