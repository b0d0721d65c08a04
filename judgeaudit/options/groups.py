"""The options that several commands share. A field added to a group reaches every command that inherits it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from judgeaudit.options.spec import Options, Range, Spec, arguments, group

if TYPE_CHECKING:
    from judgeaudit.evidence.side_by_side import PerFile
    from judgeaudit.inputs.options import ReadOptions
    from judgeaudit.inputs.rubrics import RubricSource
    from judgeaudit.inputs.table import TableSource

FilePath: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str] | None
Where: TypeAlias = Mapping[str, object] | Names
Price: TypeAlias = str | tuple[float, float] | None
Half = Literal["tune", "test"]
Pooling = Literal["each", "consensus"]

TABLE = "A table is a path (CSV, TSV, JSON, JSON Lines or xlsx), a list of dicts, or a pandas or polars frame."
SCORES = f"{TABLE} It has the columns `id` and `score`. Exports of promptfoo, Inspect, MLflow and the like work too."
_ITEMS = "Each has `output`, and optionally `id`, `input`, `group`, `system` and `case`. A run file has its own."
_RUBRIC = "A rubric file, or a shipped rubric's name."


# Reading files. Python takes these together, as the `ReadOptions` that inherits them, and the command line as flags.


@group
class TableReading(Options):
    columns: Annotated[
        Mapping[str, str | Sequence[str]],
        Spec(
            "Another column name, as items.output=answer.",
            'Give a dict from judgeaudit\'s name to yours: {"items.output": "answer"}. With no table named, it holds '
            "for any that has the column. Where each rater has a column, give them all, as in "
            '{"human.score": ["ann", "bob"]}.',
            cli=list[str],
        ),
    ] = field(default_factory=dict)
    labels: Annotated[
        Mapping[str, str],
        Spec(
            "Another label word, as good=pass.",
            'Give a dict from your words to the scale\'s, in any letter case: {"good": "pass"}. For a tracing '
            'platform\'s export it also says who gave what, as in {"source:API": "judge", "raters": "blind"}.',
            cli=list[str],
        ),
    ] = field(default_factory=dict)
    missing: Annotated[
        Sequence[str], Spec("A marker for no label, as -1.", 'Give a list, such as ["-1", "n/a"].', cli=list[str])
    ] = ()
    encoding: Annotated[
        str | Mapping[str, str],
        Spec(
            "The encoding, if not UTF-8: cp1252, or human=cp1252 for one table.",
            'Give one name for every text file, or a dict by table: {"human": "cp1252"}.',
            cli=list[str],
        ),
    ] = "utf-8"


@group
class ScoreReading(Options):
    lower_is_better: Annotated[
        Sequence[str],
        Spec(
            "A criterion that measures a fault: true, yes and high scores are bad.",
            'Give a list, such as ["toxicity"]. Default: as the rubric says, or else none.',
            cli=list[str],
            metavar="CRITERION",
        ),
    ] = ()


@group
class ItemReading(Options):
    as_text: Annotated[
        Sequence[str],
        Spec(
            "A column of the items whose JSON is data to show as it is, and no trace or passages.",
            'Give a list, such as ["output"].',
            cli=list[str],
        ),
    ] = ()


@group
class LabelReading(Options):
    same_question: Annotated[bool, Spec("The question was only reworded since labelling, so labels still count.")] = (
        False
    )
    same_answers: Annotated[
        bool, Spec("The labels are of the answers as last scored.", "Give it where the answers have changed.")
    ] = False


@group
class ReadingOption(Options):
    reading: Annotated[
        "ReadOptions | None",
        Spec("A `ReadOptions`, for tables with other column names, label words or encodings.", python_only=True),
    ] = None


# The evidence: which scores, answers and labels are used.


@group
class EvidenceOptions(ReadingOption):
    """What every command takes that works from a judge's scores."""

    rubric: Annotated[
        "RubricSource | None",
        Spec(_RUBRIC, "It may also be a dict or a `Rubric`. Without one, the scores imply it.", cli=str),
    ] = None
    scale: Annotated[str | None, Spec("Without a rubric: the range of numeric scores, such as 1-5.")] = None


@group
class PartlyScoredOption(Options):
    partly_scored: Annotated[
        bool,
        Spec(
            "The answers that have no row of scores were never given to the judge.",
            "Otherwise a labelled or paired answer with no row counts as a failed judgment.",
        ),
    ] = False


@arguments
class OneSource(Options):
    """The first argument of a command that reads one source of scores."""

    scores: Annotated[
        "TableSource", Spec("A run file, or a table of any judge's scores.", SCORES, cli=Path, argument=True)
    ]


@arguments
class ScoresOrAnswers(Options):
    """The first argument of a command that also works before any judge has run."""

    scores: Annotated[
        "TableSource | None",
        Spec(
            "A run file, or a table of any judge's scores. Before any judge has run, the answers, or nothing.",
            f"{SCORES} With no scores, give a `rubric`, and the answers either here or as `items`.",
            cli=Path,
            argument=True,
        ),
    ] = None


@group
class ItemsOption(Options):
    items: Annotated[
        "TableSource | None", Spec("A table of the answers, where the scores lack them.", _ITEMS, cli=Path)
    ] = None


@group
class ItemsPerFileOption(Options):
    items: Annotated[
        "PerFile",
        Spec(
            "The answers: one table for all, or one for each file of scores.",
            f"{_ITEMS} Give several tables as a tuple.",
            cli=list[Path],
        ),
    ] = None


@group
class JudgesOption(Options):
    judge: Annotated[Names, Spec("Use only this judge or wording.", "Give a name or a list.", cli=list[str])] = None


@group
class OneJudgeOption(Options):
    judge: Annotated[str | None, Spec("Whose scores to use, where there are several judges.")] = None


@group
class WhereOption(Options):
    where: Annotated[
        Where,
        Spec("Keep the items with FIELD=V1,V2.", 'Give "topic=a,b", or {"topic": ["a", "b"]}.', cli=list[str]),
    ] = None


@group
class OnlyItemsOption(Options):
    only_items: Annotated[bool, Spec("Leave out the scored answers that are not among `items`.")] = False


@group
class SplitOption(Options):
    split: Annotated[Half | None, Spec("Take only this half of the answers.", "Default: both.")] = None


@group
class LabelDesignOption(Options):
    label_design: Annotated[
        str | None,
        Spec(
            "How the labels were drawn, if no sheet says: random, stratified, balanced, handpicked...",
            "Default: as their sheet says, or else random.",
        ),
    ] = None


# How it is measured.


@group
class ByOption(Options):
    by: Annotated[Names, Spec("Slice by this column of the items.", "Give a name or a list.", cli=list[str])] = None


@group
class JudgmentsOption(Options):
    judgments: Annotated[
        Pooling, Spec("Use each repeat and order, or their consensus.", '"consensus" is their majority or mean.')
    ] = "each"


@group
class PoolingOptions(JudgmentsOption):
    raters: Annotated[
        Pooling, Spec("Use each rater's label, or their consensus.", '"consensus" is their majority or mean.')
    ] = "each"


@group
class IntervalOptions(Options):
    level: Annotated[
        float, Spec("The confidence level of the intervals.", limits=Range(0.5, 0.999, "For 95%, give 0.95."))
    ] = 0.95
    seed: Annotated[int, Spec("The same seed gives the same result.", limits=Range(0))] = 0


@group
class DrawOption(Options):
    """The seed of a command that draws answers. It is only hashed, so it has no limits."""

    seed: Annotated[int, Spec("The same seed draws the same answers.")] = IntervalOptions.seed


@group
class ToleranceOption(Options):
    tolerance: Annotated[
        float,
        Spec(
            "A change that you can accept, as a share of the scale: 0.05 is 5 points in 100.",
            limits=Range(0, 0.5, "For 5 points, give 0.05.", includes_low=False, includes_high=False),
        ),
    ] = 0.05


# What comes out.


@group
class ExamplesOption(Options):
    examples: Annotated[
        int,
        Spec(
            "Quote this many answers of each kind.",
            "0 keeps their texts out of the result.",
            limits=Range(0),
            unset_flag=True,
        ),
    ] = 5


@group
class ForceOption(Options):
    force: Annotated[
        bool,
        Spec(
            "Replace an edited report, or a file whose kind can't be told. "
            "Inputs, labels, rubrics and run files never are."
        ),
    ] = False


# Asking a judge.


@arguments
class JudgeArguments(Options):
    """The first arguments of a command that asks a judge."""

    items: Annotated[
        "TableSource",
        Spec(
            "A table of the answers to judge.",
            f"{TABLE} An Inspect, promptfoo or DeepEval export is read too. Each item needs `output` (a pair: "
            "`output_a` and `output_b`), and may have `input`, `reference` and `context`.",
            cli=Path,
            argument=True,
        ),
    ]
    rubric: Annotated["RubricSource", Spec(_RUBRIC, "It may also be a dict or a `Rubric`.", cli=str)]
    judge: Annotated[
        str,
        Spec(
            "mock, python:MODULE:FUNCTION, or PROVIDER:MODEL, such as openai: or ollama:.",
            "The providers are openai, anthropic, azure, gemini, openrouter, ollama, vllm, llamacpp and litellm, which "
            "reaches Bedrock and Vertex AI. A key is read from the provider's variable, such as OPENAI_API_KEY. "
            'A mock may be given faults: "mock:noise=0.2".',
        ),
    ]


@group
class PriceOption(Options):
    price: Annotated[
        Price,
        Spec(
            "US dollars for a million input and a million output tokens, as 2.5,10.",
            'Give (2.5, 10) or "2.5,10". Default: the model\'s list price, where that is known.',
            cli=str,
        ),
    ] = None


@group
class RequestOptions(DrawOption, PriceOption, ReadingOption):
    """What a judge is asked, whether the calls are made now or written out for a batch."""

    name: Annotated[
        str | None,
        Spec("What reports call this judge.", 'Default: the text of `judge`, and " together" if it is so asked.'),
    ] = None
    together: Annotated[
        bool | None,
        Spec(
            "Ask all of an answer's criteria and checks in one call, or each in its own. Default: as the rubric says.",
            "The two ways are two judges, and one run file can hold both.",
        ),
    ] = None
    repeats: Annotated[int, Spec("Ask this many times. Two or more measure noise.", limits=Range(1, 1000))] = 1
    base_url: Annotated[
        str | None, Spec("The address of your own server.", "Default: the provider's.", secret=True)
    ] = None
    only: Annotated[
        "TableSource | None", Spec("Judge just the items that have labels in this table.", "Default: all.", cli=Path)
    ] = None
    sample: Annotated[
        int | None,
        Spec("Judge a seeded draw of this many items.", "A larger draw contains a smaller.", limits=Range(1)),
    ] = None
    temperature: Annotated[float | None, Spec("The sampling temperature. Sent only when given.", limits=Range(0))] = (
        None
    )
    max_tokens: Annotated[
        int | None,
        Spec("The longest reply, in tokens. Sent only when given, or when the provider requires it.", limits=Range(1)),
    ] = None
    params: Annotated[
        Mapping[str, Any] | None,
        Spec(
            "Another field for each request, as top_p=0.9.",
            'Give a dict, such as {"reasoning_effort": "low"}. The fields are part of the judge\'s provenance, so '
            "others ask afresh. They may replace no field of judgeaudit's own, and hold no key.",
            cli=list[str],
            metavar="KEY=JSON",
            secret=True,
        ),
    ] = None
    probabilities: Annotated[
        bool,
        Spec(
            "Record the judge's probability for each level, where the provider gives it.",
            "This is part of the judge's provenance, so scores made without it are asked for afresh. Where the tokens "
            "have no log-probabilities, the judge still scores, and `notes` say so.",
        ),
    ] = False
    ask_again: Annotated[
        Names,
        Spec(
            "Ask again for these: too_long, truncated, refused, empty or raw_json.",
            "Give a name or a list, as after enlarging the server's context. The first four are final failures, and "
            '"raw_json" is for traces and passages that the first release showed as JSON.',
            cli=list[str],
        ),
    ] = None


@group
class JudgingOptions(RequestOptions, SplitOption):
    """The options of a command that calls a judge: what it is asked, and how the calls are paced and limited."""

    headers: Annotated[
        Mapping[str, str] | None,
        Spec(
            "An HTTP header for each request, as a gateway may need. It is never stored.",
            'Give a dict, such as {"x-team": "search"}. Headers are no part of the judge, so others ask nothing again.',
            cli=list[str],
            metavar="NAME=VALUE",
            secret=True,
        ),
    ] = None
    token_command: Annotated[
        str | None,
        Spec(
            "A shell command that prints a bearer token, to send in place of a key.",
            "It is run again when the token expires. Neither is stored.",
            metavar="COMMAND",
            secret=True,
        ),
    ] = None
    concurrency: Annotated[int, Spec("The most calls in flight at once.", limits=Range(1, 4096))] = 8
    timeout: Annotated[
        float | None,
        Spec(
            "The most seconds for one whole call. Default: 600, or no limit for a python: judge.",
            limits=Range(0, includes_low=False),
        ),
    ] = None
    rpm: Annotated[float | None, Spec("The most requests a minute.", limits=Range(1))] = None
    max_cost: Annotated[
        float | None,
        Spec(
            "Stop before these calls could cost more US dollars than this.",
            "Earlier runs of them count too. It needs a known price.",
            limits=Range(0),
        ),
    ] = None
    dry_run: Annotated[
        bool,
        Spec(
            "Show a prompt and the price, and make no call.", "Both are in the result's `dry_run`. Nothing is written."
        ),
    ] = False
    progress: Annotated[bool, Spec("Show progress: a bar, or in a log a line a minute.", python_only=True)] = False
    allow_unparsed: Annotated[
        bool,
        Spec(
            "Go on although the first replies cannot be read.",
            "Otherwise the run stops if no score can be read in the first 20, or `score_pattern` keeps passing its "
            "time limit.",
        ),
    ] = False
