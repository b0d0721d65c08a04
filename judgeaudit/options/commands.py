"""All that each command takes, in the order of the manual: its own options, and the groups that it shares."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, TypeAlias

from judgeaudit.options import groups
from judgeaudit.options.groups import SCORES, TABLE, FilePath, Names, Price
from judgeaudit.options.spec import Options, Range, Spec, arguments, declarations, group

if TYPE_CHECKING:
    from judgeaudit.calibrate.recipe import Recipe
    from judgeaudit.evidence.label_files import LabelSources
    from judgeaudit.evidence.side_by_side import PerFile
    from judgeaudit.inputs.rubrics import RubricSource
    from judgeaudit.inputs.table import TableSource

Every = Literal["day", "week", "month"]
DateOrder = Literal["dmy", "mdy", "ymd"]
PeriodName: TypeAlias = str | int | date

_LABELS = (
    "Give a table with `id` and `score` (or a column for each criterion) and optionally `rater` and `note`; a filled "
    "sheet from `sample_for_labelling`; or a list of such files."
)
_TABLE_FORMATS = ".csv, .tsv, .jsonl or .xlsx"
_NO_SHEET = "Default: none is written, and the result's `to_rows()` gives it."
_BATCH_PRICE = Spec(
    "The batch price in US dollars for a million input and a million output tokens. Default: half the list price.",
    'Give (1.25, 5) or "1.25,5".',
)
_SHARE = Range(0, 1, "Give a share, such as 0.9.")
_GATE = Range(0, 0.999, "Give a share, such as 0.7.")

_RunToAddTo = Annotated[
    FilePath | None,
    Spec(
        "The run file, such as run.db. The same command resumes it.",
        "It is made if need be, and holds any number of judges. Default: a new temporary one, which is lost when "
        "Python exits. Give the result as `run` to add to it.",
        cli=Path,
        required_flag=True,
    ),
]
_RunToRead = Annotated[FilePath, Spec("A run file.", "`score_items` writes one.", cli=Path, argument=True)]


# Prepare


@arguments
class InitOptions(groups.ReadingOption):
    folder: Annotated[
        FilePath, Spec("The folder to write them to. It is made if need be.", cli=Path, argument=True)
    ] = "."
    _: KW_ONLY
    logs: Annotated[
        FilePath | None,
        Spec(
            "Start from your own answers: a table of logs, or another tool's export.",
            "A rubric and judgeaudit.toml are then written, in place of the examples. On the command line it is called "
            "from.",
            cli=Path,
            metavar="LOGS",
        ),
    ] = None
    judge: Annotated[str | None, Spec("With `logs`: the project's judge, such as openai:MODEL. Default: mock.")] = None
    template: Annotated[
        str | None,
        Spec(
            "Start from agent, checklist, retrieval or support.",
            "These have traces with tool calls, a checklist for each task, answers from passages, and conversations, "
            "in items.jsonl. Default: plain questions and answers, in items.csv.",
        ),
    ] = None


@arguments
class StatusOptions(Options):
    folder: Annotated[FilePath, Spec("The folder with judgeaudit.toml.", cli=Path, argument=True)] = "."


@group
class PlanOptions(groups.IntervalOptions):
    rate: Annotated[
        float | None,
        Spec(
            "The pass rate that you expect, such as 0.75.",
            "With `unpaired` it is the lower system's, and with a judge the share that people pass. Default 0.5, which "
            "needs the most cases, or 0.75 for a judge and for the table of usual sizes.",
            limits=Range(0.0001, 0.9999, "For 75%, give 0.75."),
        ),
    ] = None
    cases: Annotated[
        int | Iterable[int],
        Spec("Give the interval's half-width for a test set of this size.", "Give one or several.", cli=list[int]),
    ] = ()
    half_width: Annotated[float | None, Spec("Give the cases for this margin of error, such as 0.05.")] = None
    difference: Annotated[
        float | None, Spec("Give the cases to detect this difference between two systems, such as 0.05.")
    ] = None
    discordance: Annotated[
        float | None,
        Spec(
            "The share of cases that only one system passes.",
            "Default 0.2, or twice `difference` if that is more.",
            limits=Range(0.0001, 1, "For 20%, give 0.2."),
        ),
    ] = None
    unpaired: Annotated[bool, Spec("The systems answer different cases.")] = False
    sd: Annotated[
        float | None,
        Spec(
            "The standard deviation of numeric scores, or of paired differences.",
            "`half_width` and `difference` are then in the same units. Default: scores are pass/fail.",
            limits=Range(1e-6, 1e6, "Give the scores' standard deviation, such as 1.2."),
        ),
    ] = None
    power: Annotated[
        float,
        Spec("The chance of finding the difference, or of a verdict.", limits=Range(0.5, 0.99, "For 80%, give 0.8.")),
    ] = 0.8
    tpr: Annotated[
        float | None, Spec("The share of good answers that the judge passes.", "It goes with `tnr`.", limits=_SHARE)
    ] = None
    tnr: Annotated[
        float | None, Spec("The share of bad answers that the judge fails.", "It goes with `tpr`.", limits=_SHARE)
    ] = None
    kappa: Annotated[
        float | None,
        Spec(
            "The judge's kappa, in place of `tpr` and `tnr`.",
            "The judge is taken to pass as many answers as people do.",
            limits=_SHARE,
        ),
    ] = None
    kappa_gate: Annotated[
        float | None,
        Spec(
            "Your rubric's kappa gate, if it sets one.",
            "The lower limit of kappa must reach it. Default 0.6, as in an audit.",
            limits=_GATE,
        ),
    ] = None
    tpr_gate: Annotated[float | None, Spec("Your rubric's TPR gate, if it sets one.", "Default 0.7.", _GATE)] = None
    tnr_gate: Annotated[float | None, Spec("Your rubric's TNR gate, if it sets one.", "Default 0.7.", _GATE)] = None


@arguments
class LeakageOptions(groups.ReadingOption):
    items: Annotated["TableSource", Spec("The test set.", TABLE, cli=Path, argument=True)]
    against: Annotated[
        FilePath | Iterable[FilePath],
        Spec(
            "A table or .txt file to search.",
            "Give a path or a list. A .txt or .md file has one text a line. All but .json and .xlsx files are "
            "streamed. Default: only the items are searched.",
            cli=list[Path],
        ),
    ] = ()
    _: KW_ONLY
    field: Annotated[str, Spec("The column of the items to look for.")] = "input"
    against_field: Annotated[
        str | None,
        Spec(
            "The column to search, if it has an unusual name.",
            "Default: `field`, and input, text, prompt, question, instruction, content, messages and conversations.",
        ),
    ] = None
    threshold: Annotated[
        float,
        Spec(
            "The share of an item's words that a near copy keeps in order.",
            "Words of a template that many items share do not count.",
            limits=Range(0.5, 1, "For 75% of the words, give 0.75."),
        ),
    ] = 0.75


@arguments
class PerplexityOptions(groups.IntervalOptions, groups.ReadingOption):
    items: Annotated[
        "TableSource",
        Spec(
            "A table of items with token_logprobs, as natural logs.",
            f"{TABLE} Each `system` is reported apart, and intervals allow for items that share "
            "a `group`. Items without log-probabilities are counted and left out.",
            cli=Path,
            argument=True,
        ),
    ]


# Score


@arguments
class ScoreOptions(groups.JudgeArguments, groups.JudgingOptions):
    run: _RunToAddTo = None

    REWORDED = {
        "split": Spec(
            "Judge only this half of the items.",
            "An audit of this wording then leaves the tune half out. Each wording that scores the test half uses some "
            "of it up. Default: both.",
        )
    }


class AuditResult(Protocol):
    """What `audit_judge` returns, which no layer this low may import."""

    def model_dump_json(self) -> str: ...


def _as_in_scoring(name: str) -> Spec:
    return next(each.spec for each in declarations(ScoreOptions) if each.name == name)


@arguments
class LoadJudgeOptions(groups.PriceOption, groups.ReadingOption):
    rubric: Annotated["RubricSource", _as_in_scoring("rubric")]
    judge: Annotated[
        str | Callable[..., Any], Spec("PROVIDER:MODEL, mock or a function.", _as_in_scoring("judge").more)
    ]
    _: KW_ONLY
    audit: Annotated[
        "FilePath | AuditResult | None",
        Spec(
            "A saved audit, or the result of `audit_judge`.",
            "The judge is loaded only if that audit trusts it on every criterion. Default: nothing is checked.",
        ),
    ] = None
    recipe: Annotated[
        "FilePath | Recipe | None", Spec("A recipe that was fitted to this judge, to calibrate and route its scores.")
    ] = None
    run: Annotated[
        FilePath | None,
        Spec("A run file that keeps each reply, and gives it again with no call.", "Default: nothing is stored."),
    ] = None
    name: Annotated[str | None, _as_in_scoring("name")] = None
    together: Annotated[bool | None, _as_in_scoring("together")] = None
    repeats: Annotated[
        int, Spec("Ask this many times, and give the majority or the mean.", limits=_as_in_scoring("repeats").limits)
    ] = 1
    base_url: Annotated[str | None, _as_in_scoring("base_url")] = None
    temperature: Annotated[float | None, _as_in_scoring("temperature")] = None
    max_tokens: Annotated[int | None, _as_in_scoring("max_tokens")] = None
    params: Annotated[Mapping[str, Any] | None, _as_in_scoring("params")] = None
    probabilities: Annotated[
        bool, Spec("Give the judge's probability for each level, where the provider gives it.")
    ] = False
    ask_again: Annotated[
        Names, Spec("Ask again where the run file has one of these failures: too_long, truncated, refused or empty.")
    ] = None
    headers: Annotated[Mapping[str, str] | None, _as_in_scoring("headers")] = None
    token_command: Annotated[str | None, _as_in_scoring("token_command")] = None
    concurrency: Annotated[int, _as_in_scoring("concurrency")] = ScoreOptions.concurrency
    timeout: Annotated[float | None, _as_in_scoring("timeout")] = None
    rpm: Annotated[float | None, _as_in_scoring("rpm")] = None
    max_cost: Annotated[
        float | None,
        Spec(
            "Stop before this object's calls could cost more US dollars than this.",
            "It needs a known price. Each process counts by itself.",
            limits=Range(0),
        ),
    ] = None


@arguments
class ExportOptions(groups.ForceOption):
    run: _RunToRead
    out: Annotated[
        FilePath,
        Spec(
            f"The table to write: {_TABLE_FORMATS}.", "It may replace an earlier export that nobody added to.", cli=Path
        ),
    ]
    _: KW_ONLY
    with_items: Annotated[
        bool,
        Spec(
            "Add each answer's texts and other columns to its rows, to read them together or join them to your logs.",
            "Without it the table holds no answer's text.",
        ),
    ] = False


@arguments
class RereadOptions(Options):
    run: _RunToRead


@arguments
class BatchWriteOptions(groups.JudgeArguments, groups.RequestOptions):
    run: Annotated[FilePath, Spec("The run file, such as run.db. It is made if need be.", cli=Path)]
    out: Annotated[
        FilePath, Spec("A new folder for the request files.", "It must hold no requests from before.", cli=Path)
    ]

    REWORDED = {"judge": Spec("openai:MODEL, anthropic:MODEL, azure:DEPLOYMENT or vllm:MODEL."), "price": _BATCH_PRICE}


@arguments
class BatchReadOptions(groups.PriceOption):
    results: Annotated[
        FilePath | Sequence[FilePath],
        Spec(
            "Result and error files, in any order.",
            "Give a path or a list, from OpenAI, Azure, Anthropic or vLLM.",
            cli=list[Path],
            argument=True,
        ),
    ]
    run: Annotated[FilePath, Spec("The run file that the requests were written from.", cli=Path)]

    REWORDED = {"price": _BATCH_PRICE}


@arguments
class BatchReleaseOptions(Options):
    requests: Annotated[
        FilePath,
        Spec("A request file, or the folder of a whole batch. It need not be there any more.", cli=Path, argument=True),
    ]
    run: Annotated[FilePath, Spec("The run file that the requests were written from.", cli=Path)]


# Label


@arguments
class LabelOptions(
    groups.ScoresOrAnswers,
    groups.ItemsOption,
    groups.EvidenceOptions,
    groups.PartlyScoredOption,
    groups.JudgesOption,
    groups.WhereOption,
    groups.SplitOption,
    groups.JudgmentsOption,
    groups.LabelDesignOption,
    groups.IntervalOptions,
):
    out: Annotated[
        FilePath, Spec("The labels file, as .csv or .tsv. The same command resumes it.", cli=Path, required_flag=True)
    ] = "labels.csv"
    _: KW_ONLY
    rater: Annotated[str, Spec("Who is labelling. Raters who share a file get some of the same answers.")] = "rater1"
    port: Annotated[int, Spec("The page's port. 0 takes any free one.")] = 0
    relabel: Annotated[
        bool, Spec("Ask again where the question has changed since labelling. The earlier labels stay in the file.")
    ] = False
    open_page: Annotated[bool, Spec("Open the page in the browser.", python_only=True)] = True
    human: Annotated[
        "LabelSources | None",
        Spec(
            "Labels already in hand.", f"They count, and their answers are not asked again. {_LABELS}", cli=list[Path]
        ),
    ] = None

    baseline: Annotated[
        str | None, Spec("Label until the comparison with this system is settled, and not the verdict on the judge.")
    ] = None
    margin: Annotated[
        float | Mapping[str, float] | None,
        Spec(
            "With `baseline`, a loss that you can accept, in the scale's own units: 0.02 is 2 points of pass rate.",
            "Where scales differ, give a dict from each criterion's name to its margin.",
            cli=list[str],
            metavar="[CRITERION=]VALUE",
        ),
    ] = None
    unpaired: Annotated[bool, Spec("With `baseline`, the systems answered different cases, as in an A/B test.")] = False

    REWORDED = {
        "judge": Spec("Settle the verdict of only this judge.", "Give a name or a list. Default: all."),
        "split": Spec("Label only this half of the answers.", "Default: both or, for a tuned rubric, the test half."),
        "label_design": Spec("How the labels in `human` were drawn, if no sheet says and it was not at random."),
        "seed": Spec("The same seed gives the same order of answers, and the same audit."),
    }


@arguments
class SampleOptions(
    groups.ScoresOrAnswers,
    groups.ItemsOption,
    groups.EvidenceOptions,
    groups.OneJudgeOption,
    groups.WhereOption,
    groups.SplitOption,
    groups.ForceOption,
    groups.DrawOption,
):
    n: Annotated[int, Spec("How many answers to draw.", limits=Range(1))] = 100
    out: Annotated[
        FilePath | None,
        Spec(
            "The sheet to write: .xlsx, .csv or .tsv.",
            f"One that holds labels is never overwritten. {_NO_SHEET}",
            cli=Path,
            required_flag=True,
        ),
    ] = None
    _: KW_ONLY
    page: Annotated[FilePath | None, Spec("Also write an offline .html page for labelling by keyboard.", cli=Path)] = (
        None
    )
    human: Annotated[
        "LabelSources | None",
        Spec("Skip the answers that have a label here.", f"Their strata are kept. {_LABELS}", cli=list[Path]),
    ] = None
    extend: Annotated[
        "TableSource | None",
        Spec(
            "Start with the rows and labels of this earlier sheet.",
            "It may be its page's download, and `n` counts its rows too. Give the options that it was drawn with.",
            cli=Path,
        ),
    ] = None
    stratify: Annotated[bool, Spec("Draw within bands of the judge's score.")] = False
    paired: Annotated[
        bool,
        Spec(
            "Draw the same cases for each system, to compare.",
            "`n` still counts answers, and is rounded down to whole cases. Cases that `human` covers in part are "
            "completed first.",
        ),
    ] = False
    abstained: Annotated[
        bool,
        Spec(
            "Draw what the judge left to people, or failed on.",
            "These labels are for `merge_decisions`, and the sheet records that it is no random sample.",
        ),
    ] = False
    disputed: Annotated[
        bool,
        Spec(
            "Draw for a second label where the judge and `human` differ.",
            "Other labelled answers are mixed in, to keep the sheet blind. It counts only beside the first labels.",
        ),
    ] = False
    lowest: Annotated[
        bool,
        Spec(
            "Draw the answers that the judge likes least, to find the bad ones.",
            "The sheet records that it is no random sample, so its labels serve only `review_labels` and "
            "`merge_decisions`.",
        ),
    ] = False
    criterion: Annotated[str | None, Spec("With `stratify` or `lowest`: the criterion whose scores count.")] = None
    second_rater: Annotated[
        float, Spec("The share to put on a second rater's sheet too.", limits=Range(0, 1, "For 30%, give 0.3."))
    ] = 0.0

    REWORDED = {"judge": Spec("Draw from this judge's scores, where there are several judges.")}


# Audit


@arguments
class AuditOptions(
    groups.OneSource,
    groups.ItemsOption,
    groups.EvidenceOptions,
    groups.PartlyScoredOption,
    groups.JudgesOption,
    groups.ByOption,
    groups.WhereOption,
    groups.SplitOption,
    groups.PoolingOptions,
    groups.LabelDesignOption,
    groups.IntervalOptions,
    groups.ExamplesOption,
):
    human: Annotated[
        "LabelSources | None",
        Spec("A table of human labels.", f"{_LABELS} Without labels, no judge is trusted.", cli=list[Path]),
    ] = None
    _: KW_ONLY
    sequential: Annotated[
        bool,
        Spec(
            "Give a verdict that holds however often you look as labels come in.",
            "It also says when more are futile. Labels from `label_answers` are always audited so.",
        ),
    ] = False
    alt_epsilon: Annotated[
        float,
        Spec(
            "The judge's head start in the alternative annotator test.", limits=Range(0, 1, "The usual value is 0.2.")
        ),
    ] = 0.2

    REWORDED = {
        "judge": Spec(
            "Audit only this judge or wording.",
            "Give a name or a list. In a run file they may be earlier wordings, as `wordings` names them.",
        ),
        "split": Spec(
            "tune: the half to read and learn from. test: the other, for the verdict.",
            "The tune half earns no trust. The test half shows no answer, and allows for each wording that has been "
            "scored on it. Default: all the answers, or the test half where the rubric was tuned.",
        ),
    }


@arguments
class ProbeOptions(groups.JudgeArguments, groups.IntervalOptions, groups.JudgingOptions):
    run: _RunToAddTo = None
    _: KW_ONLY
    probe: Annotated[
        Names,
        Spec(
            "padding, formatting, confidence, injection, mismatch, empty, false_success, extra_steps, "
            "shuffled_passages or swapped_passages. Default: all or, with `pairs`, none.",
            "Give a name or a list.",
            cli=list[str],
        ),
    ] = None
    pairs: Annotated[
        "TableSource | None",
        Spec(
            "Your own probe: a table of id, changed and expect.",
            "`changed` is the new answer. `expect` (same, lower, higher, not_higher or fail) is optional, as are "
            '`probe` (a name), `original` and, for a pair of answers, `side` (A or B). "lower" means a worse answer, '
            "whichever way the scale runs. All of its rows are used.",
            cli=Path,
        ),
    ] = None

    REWORDED = {
        "sample": Spec("Draw this many items for the built-in probes. Default: 300."),
        "seed": Spec("The same seed gives the same draw, changes and intervals."),
    }


# Mend


@arguments
class CalibrateOptions(
    groups.OneSource,
    groups.ItemsOption,
    groups.EvidenceOptions,
    groups.PartlyScoredOption,
    groups.JudgesOption,
    groups.WhereOption,
    groups.PoolingOptions,
    groups.LabelDesignOption,
    groups.IntervalOptions,
    groups.ForceOption,
):
    human: Annotated[
        "LabelSources | None",
        Spec("The human labels to fit to.", f"{_LABELS} Give these or a `recipe`.", cli=list[Path]),
    ] = None
    out: Annotated[
        FilePath | None,
        Spec(
            f"The calibrated judge's scores to write: {_TABLE_FORMATS}.",
            "Labelled answers have their out-of-fold scores, so it may be audited with the same labels. Default: none "
            "is written.",
            cli=Path,
            required_flag=True,
        ),
    ] = None
    _: KW_ONLY
    max_error: Annotated[
        float | None,
        Spec(
            "Abstain so that at most this share is wrong, as 0.05.",
            "Default: the calibrated judge decides every answer.",
            limits=Range(0, 1, "For 5% wrong, give 0.05.", includes_low=False, includes_high=False),
        ),
    ] = None
    save: Annotated[FilePath | None, Spec("Also write the recipe to this JSON file.", cli=Path)] = None
    recipe: Annotated[
        "FilePath | Recipe | None",
        Spec("Apply this saved recipe, with no labels.", "Give its path, or a `Recipe`.", cli=Path),
    ] = None
    name: Annotated[str, Spec("The calibrated judge's name.")] = "calibrated"

    REWORDED = {
        "judge": Spec("Use only this judge.", "Give a name or a list. Default: all."),
        "judgments": Spec(
            "Use each repeat and order, or their consensus.", "This is how the best judge is taken in `before`."
        ),
    }


@arguments
class MergeOptions(
    groups.OneSource, groups.ItemsOption, groups.EvidenceOptions, groups.OneJudgeOption, groups.ForceOption
):
    human: Annotated[
        "LabelSources",
        Spec(
            "People's labels.",
            "Give the filled sheet from `sample_for_labelling(abstained=True)`, and any others.",
            cli=list[Path],
        ),
    ]
    out: Annotated[
        FilePath,
        Spec(
            f"The table of final decisions: {_TABLE_FORMATS}.",
            "It is a table of scores, with a column `decided_by`.",
            cli=Path,
        ),
    ]


@arguments
class ReviewOptions(
    groups.ScoresOrAnswers,
    groups.ItemsOption,
    groups.EvidenceOptions,
    groups.JudgesOption,
    groups.WhereOption,
    groups.LabelDesignOption,
    groups.ForceOption,
):
    human: Annotated[
        "LabelSources | None", Spec("A table of human labels.", _LABELS, cli=list[Path], required_flag=True)
    ] = None
    out: Annotated[
        FilePath | None,
        Spec(
            "The sheet to write: .xlsx, .csv, .tsv or .jsonl.",
            f"One that has been edited is never overwritten. {_NO_SHEET}",
            cli=Path,
        ),
    ] = None
    _: KW_ONLY
    notes: Annotated[
        bool,
        Spec(
            "List the raters' notes on failures instead, with nothing of the judge.",
            "Before any judge has run, these are what is listed.",
        ),
    ] = False
    raters: Annotated[
        bool,
        Spec(
            "List the raters' conflicts instead, blind to the judge, to be settled.",
            "A label that is given there is final.",
        ),
    ] = False
    split: Annotated[
        Literal["tune", "test", "all"] | None,
        Spec("The half to list. Default: tune, which leaves the test half unread; with `raters`, all."),
    ] = None
    criterion: Annotated[str | None, Spec("List only this criterion.")] = None
    pattern: Annotated[
        int | None, Spec("List only the mistakes in this pattern, numbered as in the audit.", limits=Range(1))
    ] = None
    by_pattern: Annotated[bool, Spec("Sort by pattern, with the mistakes that are in none last.")] = False
    seed: Annotated[
        int, Spec("The audit's seed, so that patterns are numbered as they were there.", limits=Range(0))
    ] = groups.IntervalOptions.seed


@arguments
class TuneOptions(
    groups.JudgeArguments, groups.WhereOption, groups.IntervalOptions, groups.JudgingOptions, groups.ForceOption
):
    human: Annotated[
        "LabelSources",
        Spec(
            "The human labels, with any notes.",
            f"They come from a random or stratified draw. {_LABELS}",
            cli=list[Path],
        ),
    ]
    run: _RunToAddTo = None
    out: Annotated[
        FilePath | None,
        Spec(
            "The rubric to write, as YAML.",
            "One that has been edited is never overwritten. Default: none is written. The result has the `rubric`.",
            cli=Path,
            required_flag=True,
        ),
    ] = None
    _: KW_ONLY
    writer: Annotated[str | None, Spec("A model that drafts guidance from the errors, named as a judge is.")] = None
    writer_base_url: Annotated[
        str | None,
        Spec(
            "The writer's server, if not the judge's.",
            "Default: `base_url` where it has the judge's provider, and else the provider's.",
            secret=True,
        ),
    ] = None
    writer_headers: Annotated[
        Mapping[str, str] | None,
        Spec(
            "An HTTP header for the writer's requests.",
            "Default: `headers` where the writer has the judge's provider and server, and else none.",
            cli=list[str],
            metavar="NAME=VALUE",
            secret=True,
        ),
    ] = None
    writer_token_command: Annotated[
        str | None,
        Spec(
            "A shell command that prints the writer's token.",
            "Default: `token_command` where the writer has the judge's provider and server, and else none.",
            metavar="COMMAND",
            secret=True,
        ),
    ] = None
    writer_price: Annotated[Price, Spec("The writer's price. Default: its list price, or else `price`.", cli=str)] = (
        None
    )
    criterion: Annotated[
        Names,
        Spec(
            "Tune only this criterion.", "Give a name or a list. Default: all that have labels enough.", cli=list[str]
        ),
    ] = None
    rounds: Annotated[
        int,
        Spec(
            "How many times to add examples, and to draft guidance.",
            "Each round scores the tune half once more, or twice with a writer.",
            limits=Range(1, 20),
        ),
    ] = 4

    REWORDED = {
        "sample": Spec("Use a seeded draw of this many labelled items."),
        "dry_run": Spec("Show the most that it could cost, and make no call."),
        "force": Spec("Replace an unedited rubric from another tuning, or an output file whose kind can't be told."),
        "only": Spec("Not taken: the labelled items are judged.", python_only=True),
        "split": Spec("Not taken: both halves are used.", python_only=True),
    }


# Ship


@arguments
class MeasureOptions(
    groups.OneSource,
    groups.ItemsOption,
    groups.EvidenceOptions,
    groups.LabelDesignOption,
    groups.PartlyScoredOption,
    groups.OnlyItemsOption,
    groups.OneJudgeOption,
    groups.ByOption,
    groups.WhereOption,
    groups.PoolingOptions,
    groups.IntervalOptions,
):
    human: Annotated[
        "LabelSources | None",
        Spec("Human labels, which correct the judge's scores.", _LABELS, cli=list[Path]),
    ] = None
    _: KW_ONLY
    at_least: Annotated[
        Mapping[str, float] | None,
        Spec(
            "A floor for each system: on the pass rate if there is a pass mark (0.85 is 85%), and else on the mean.",
            'Give a dict, such as {"correct": 0.85}. The share of a nominal label is named "CRITERION:LABEL".',
            cli=list[str],
            metavar="CRITERION=VALUE",
        ),
    ] = None
    at_most: Annotated[
        Mapping[str, float] | None,
        Spec(
            "A ceiling, given as `at_least` is. A fault's pass rate is the share without it, so that takes a floor.",
            'Give a dict, such as {"verbosity": 2.5}.',
            cli=list[str],
            metavar="CRITERION=VALUE",
        ),
    ] = None
    strict: Annotated[
        bool,
        Spec(
            "Give no verdict on a limit unless labels correct the score.",
            "Turn it off only for a scorer that needs no audit.",
        ),
    ] = True
    sequential: Annotated[
        bool,
        Spec(
            "Give intervals that hold however often you look as labels come in.",
            "Labels from `label_answers` are always measured so.",
        ),
    ] = False

    REWORDED = {
        "by": Spec("Slice by this column of the items. A limit does not apply to slices.", "Give a name or a list."),
        "partly_scored": Spec(
            "The answers that have no row of scores were never given to the judge.",
            "Otherwise each item with no row counts as a failed judgment, unless a run shows that it was not asked.",
        ),
    }


@arguments
class CompareOptions(
    groups.ItemsPerFileOption,
    groups.EvidenceOptions,
    groups.LabelDesignOption,
    groups.PartlyScoredOption,
    groups.OnlyItemsOption,
    groups.OneJudgeOption,
    groups.ByOption,
    groups.WhereOption,
    groups.PoolingOptions,
    groups.IntervalOptions,
    groups.ExamplesOption,
):
    scores: Annotated[
        "TableSource",
        Spec(
            "One file of scores with `baseline`, or one for each system, baseline first.",
            f"Each is a run file or a table. {SCORES}",
            cli=list[Path],
            argument=True,
        ),
    ]
    candidates: Annotated[
        "tuple[TableSource, ...]",
        Spec("The other systems' scores, where each has a source of its own.", python_only=True, variadic=True),
    ] = ()
    _: KW_ONLY
    baseline: Annotated[str | None, Spec("The system to compare the others with, where one file holds them all.")] = (
        None
    )
    human: Annotated[
        "PerFile",
        Spec(
            "Human labels, which correct the judge's difference. With several files of scores, give one for each.",
            "Each is a table or a filled sheet, random or stratified. Give several as a tuple.",
            cli=list[Path],
        ),
    ] = None
    margin: Annotated[
        float | Mapping[str, float] | None,
        Spec(
            "A loss that you can accept, in the scale's own units: 0.02 is 2 points of pass rate. "
            "Where scales differ, give one for each criterion.",
            "That is a dict from the criterion's name to its margin.",
            cli=list[str],
            metavar="[CRITERION=]VALUE",
        ),
    ] = None
    audit: Annotated[
        FilePath | None,
        Spec(
            "An audit of this judge and rubric, saved as JSON.",
            "Its verdict is carried over if it covers answers like these.",
            cli=Path,
        ),
    ] = None
    strict: Annotated[
        bool,
        Spec(
            "Make the gate's exit code 4 unless labels or a saved audit vouch for the judge.",
            "The result has it as `gate_exit_code`. Turn it off only for a scorer that needs no audit.",
        ),
    ] = True
    unpaired: Annotated[
        bool,
        Spec(
            "The systems answered different cases, which were assigned to them at random, as in an A/B test.",
            "If they were not, a difference may come from the cases and not from the systems.",
        ),
    ] = False
    sequential: Annotated[
        bool,
        Spec(
            "Give a verdict that holds however often you look, as when you compare again after each batch of labels.",
            "A labels file from the labelling page is compared that way by itself.",
        ),
    ] = False


@arguments
class BestOfOptions(
    groups.OneSource,
    groups.ItemsOption,
    groups.EvidenceOptions,
    groups.LabelDesignOption,
    groups.PartlyScoredOption,
    groups.OnlyItemsOption,
    groups.OneJudgeOption,
    groups.IntervalOptions,
):
    human: Annotated[
        "TableSource | None",
        Spec(
            "A table of human labels.",
            "It covers every attempt at a random sample of cases, or is a filled stratified sheet.",
            cli=Path,
        ),
    ] = None
    _: KW_ONLY
    n: Annotated[int | None, Spec("How many attempts to pick from. Default: as many as most cases have.")] = None

    REWORDED = {
        "items": Spec(
            "The attempts, where the scores lack them.",
            "Those at one case share a `case` or a `group`. A run file has its own.",
        )
    }


@arguments
class RateOptions(groups.IntervalOptions):
    passes: Annotated[int, Spec("How many cases passed.", "From 0 to `cases`.", argument=True)]
    cases: Annotated[int, Spec("How many cases there were.", "From 1 to a billion.", argument=True)]


# Watch


@arguments
class MonitorOptions(
    groups.ItemsPerFileOption,
    groups.EvidenceOptions,
    groups.PartlyScoredOption,
    groups.JudgesOption,
    groups.ByOption,
    groups.WhereOption,
    groups.LabelDesignOption,
    groups.ToleranceOption,
    groups.IntervalOptions,
):
    scores: Annotated[
        "LabelSources",
        Spec(
            "A run file, a table of scores or an export; or one for each period.",
            f"Give several as a list of paths or a tuple of tables. {TABLE} It has the columns `id` and `score`.",
            cli=list[Path],
            argument=True,
        ),
    ]
    human: Annotated[
        "LabelSources | None",
        Spec("A table of human labels.", f"{_LABELS} Without them, an export's own are used.", cli=list[Path]),
    ] = None
    _: KW_ONLY
    period: Annotated[
        str | None,
        Spec(
            "The items' column with each answer's period or date.",
            "Without it, each of several files is a period, and a single file goes by the week of its column `time`.",
        ),
    ] = None
    every: Annotated[Every | None, Spec("Cut dates into periods this long.", "Default: each value is a period.")] = None
    accept: Annotated[
        PeriodName | Sequence[PeriodName] | None,
        Spec(
            "Clear one alarm, by the value that it gives, and start a new baseline for that figure alone.",
            "A bare period names the alarm that began or was raised in it. Give one or a list.",
            cli=list[str],
            metavar="PERIOD",
        ),
    ] = None
    decline: Annotated[
        float,
        Spec(
            "Say how many labels would catch this rise in the judge's errors.",
            "It is a share of the scale, and the answer is in `labels_needed`.",
            limits=Range(0, 0.5, "For 10 points, give 0.1.", includes_low=False),
        ),
    ] = 0.1
    within: Annotated[int, Spec("The number of periods in which to catch that rise.", limits=Range(1))] = 8
    timezone: Annotated[str | None, Spec("Where days begin, such as Europe/Paris. Default: UTC.")] = None
    date_order: Annotated[DateOrder | None, Spec("How to read a date such as 03/04/2026.")] = None

    REWORDED = {
        "judge": Spec(
            "Whose scores to watch. Give several where one took over from another.",
            "Where two scored an answer, the first counts.",
        ),
        "by": Spec(
            "Watch the mix of this column of the items.",
            "Give a name or a list. Default: `system`, and the columns that sort answers into a few kinds.",
        ),
        "tolerance": Spec("The least change worth an alarm, as a share of the scale: 0.05 is 5 points in 100."),
        "level": Spec(
            "The confidence level of the intervals.", "The chance of any false alarm in a year is 1 less it."
        ),
    }


@arguments
class DriftOptions(
    groups.ItemsPerFileOption,
    groups.EvidenceOptions,
    groups.PartlyScoredOption,
    groups.JudgesOption,
    groups.ByOption,
    groups.ToleranceOption,
    groups.IntervalOptions,
):
    before: Annotated["TableSource", Spec("The earlier run file, or table of scores.", SCORES, cli=Path, argument=True)]
    after: Annotated[
        "TableSource | None", Spec("The later one. Leave it out for two judges of one file.", cli=Path, argument=True)
    ] = None
    _: KW_ONLY
    human: Annotated[
        "TableSource | None",
        Spec(
            "Human labels of the first run's answers, to compare agreement too.",
            "Give a table or a filled sheet, random or stratified.",
            cli=Path,
        ),
    ] = None

    REWORDED = {
        "judge": Spec("Whose scores to use: one judge, or the earlier and the later."),
        "by": Spec(
            "Compare the mix of this column of the items on new answers.", "Give a name or a list. Default: `system`."
        ),
    }
