"""The commands that lead up to a verdict: those that prepare a project, score answers and have them labelled."""

from typing import Annotated

import typer

from judgeaudit.cli.command import Call, HtmlFlags, JsonFlag, command
from judgeaudit.cli.parsing import READS_ITEMS_TO_JUDGE, READS_LABELS
from judgeaudit.options import commands
from judgeaudit.options.groups import ItemReading, TableReading
from judgeaudit.options.spec import Options, Spec, group


@command(Options, HtmlFlags, JsonFlag)
def demo(call: Call) -> None:
    """Audit a fair, a biased and a harsh mock judge on sample answers, and mend the last. Works offline."""
    from judgeaudit.api.demo import run_demo
    from judgeaudit.report.documents.start import demo_document

    result = call.with_reports(run_demo)
    call.show(result, demo_document(result.with_all_judges(), result.measurement, result.comparison))


@command(commands.InitOptions, JsonFlag, *READS_ITEMS_TO_JUDGE)
def init(call: Call) -> None:
    """Start a project from your own logs, or write an example rubric, items and labels to edit."""
    from judgeaudit.api.start import init_project
    from judgeaudit.report.documents.start import init_document

    result = init_project(**call.options).result
    call.show(result, init_document(result))


@command(commands.StatusOptions, JsonFlag)
def status(call: Call) -> None:
    """Say where the project in this folder stands, and which command comes next. Makes no call."""
    from judgeaudit.api.project import status_in
    from judgeaudit.report.documents.status import status_document

    result = status_in(**call.options)
    call.show(result, status_document(result))


@group
class _RubricName(Options):
    name: Annotated[str | None, Spec("Print this one as YAML.", argument=True)] = None


@command(Options, _RubricName)
def rubrics(call: Call) -> None:
    """List the shipped rubrics, or print one."""
    from judgeaudit.api.start import list_rubrics, rubric_text
    from judgeaudit.report.documents.start import rubrics_document
    from judgeaudit.report.renderers.terminal import print_document

    if call.flags["name"] is None:
        print_document(rubrics_document(list_rubrics()))
    else:
        typer.echo(rubric_text(call.flags["name"]), nl=False)


@command(commands.PlanOptions, JsonFlag)
def plan(call: Call) -> None:
    """Say how many cases a margin of error or a difference takes, and how many labels a verdict takes."""
    from judgeaudit.api.planning import plan_sample
    from judgeaudit.report.documents.planning import plan_document

    result = plan_sample(**call.options)
    call.show(result, plan_document(result))


@command(commands.LeakageOptions, JsonFlag, TableReading)
def leakage(call: Call) -> None:
    """Find copies of test items, within the set and in training or development files."""
    from judgeaudit.api.texts import find_leakage
    from judgeaudit.report.documents.texts import leakage_document

    result = find_leakage(**call.options)
    call.show(result, leakage_document(result))


@command(commands.PerplexityOptions, JsonFlag, TableReading)
def perplexity(call: Call) -> None:
    """Give each system's perplexity, from its token log-probabilities."""
    from judgeaudit.api.texts import measure_perplexity
    from judgeaudit.report.documents.texts import perplexity_document

    result = measure_perplexity(**call.options)
    call.show(result, perplexity_document(result))


@command(commands.ScoreOptions, JsonFlag, *READS_ITEMS_TO_JUDGE)
def score(call: Call) -> None:
    """Ask a judge to score answers against a rubric."""
    from judgeaudit.api.score import score_items
    from judgeaudit.report.documents.scoring import score_document

    with call.judging():
        result = score_items(**call.options, progress=True)
    call.show(result, score_document(result, is_in_project=call.is_in_project))
    call.exit(result.exit_code)


@command(commands.ExportOptions, JsonFlag)
def export(call: Call) -> None:
    """Write a run file's judgments as a table."""
    from judgeaudit.api.run_file import export_scores
    from judgeaudit.report.documents.scoring import export_document

    result = export_scores(**call.options)
    call.show(result, export_document(result))


@command(commands.RereadOptions, JsonFlag)
def reread(call: Call) -> None:
    """Read the replies that an earlier release stored again, with today's parser. Makes no call."""
    from judgeaudit.api.run_file import reread_replies
    from judgeaudit.report.documents.scoring import reread_document

    result = reread_replies(**call.options)
    call.show(result, reread_document(result))


@command(commands.BatchWriteOptions, JsonFlag, *READS_ITEMS_TO_JUDGE)
def batch_write(call: Call) -> None:
    """Write a run's pending calls as request files. Needs no key, and makes no call."""
    from judgeaudit.api.batch import write_batch
    from judgeaudit.report.documents.scoring import batch_write_document

    result = write_batch(**call.options)
    call.show(result, batch_write_document(result))


@command(commands.BatchReadOptions, JsonFlag)
def batch_read(call: Call) -> None:
    """Store a batch's results in the run file. Reading a file twice does no harm."""
    from judgeaudit.api.batch import read_batch
    from judgeaudit.report.documents.scoring import batch_read_document

    result = read_batch(**call.options)
    call.show(result, batch_read_document(result))
    call.exit(result.exit_code)


@command(commands.BatchReleaseOptions, JsonFlag)
def batch_release(call: Call) -> None:
    """Stop waiting for a batch that will bring no more results, so that its calls can be made again."""
    from judgeaudit.api.batch import release_batch
    from judgeaudit.report.documents.scoring import batch_release_document

    result = release_batch(**call.options)
    call.show(result, batch_release_document(result))


@group
class _NoOpenFlag(Options):
    no_open: Annotated[bool, Spec("Only print the page's address.")] = False


@command(commands.LabelOptions, _NoOpenFlag, JsonFlag, *READS_LABELS, ItemReading)
def label(call: Call) -> None:
    """Label answers in the browser, before any judge has run or until a verdict or a comparison is settled."""
    from judgeaudit.api.label import label_answers
    from judgeaudit.report.documents.labelling import label_document

    result = label_answers(**call.options, open_page=not call.flags["no_open"])
    call.show(result, label_document(result, result.comparison))


@command(commands.SampleOptions, JsonFlag, *READS_LABELS, ItemReading)
def sample(call: Call) -> None:
    """Draw answers for people to label, on a blind sheet that `audit --human` reads back."""
    from judgeaudit.api.sample import sample_for_labelling
    from judgeaudit.report.documents.labelling import sample_document

    result = sample_for_labelling(**call.options)
    call.show(result, sample_document(result, is_in_project=call.is_in_project))
