"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Group, Parameter

import leftout
from leftout.cli.options import (
    AnalysisFlags,
    ColumnFlags,
    FileFlags,
    NetworkFlags,
    OutputFlags,
    QuestionFlags,
    ViewFlags,
)
from leftout.cli.terminal import tell

app = App(
    name="leftout",
    help="How much worse is an outcome predicted without a group of variables, and how sure are "
    "we?",
    version=leftout.__version__,
    help_format="plaintext",
    # A name such as [red] or {a} is not JSON.
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
    group_arguments=Group("Arguments", sort_key=0),
)

_NO_OUTPUTS, _USUAL_VIEW, _USUAL_FILE = OutputFlags(), ViewFlags(), FileFlags()
_NO_QUESTIONS, _USUAL_ANALYSIS, _USUAL_NETWORK = QuestionFlags(), AnalysisFlags(), NetworkFlags()


@app.command
def example(*, outputs: OutputFlags = _NO_OUTPUTS, view: ViewFlags = _USUAL_VIEW) -> None:
    """Analyse the diabetes study that comes with scikit-learn, from start to finish."""
    from leftout.cli.analysis import Analysis
    from leftout.cli.diabetes import INTRODUCTION, diabetes_study
    from leftout.cli.outputs import check_outputs
    from leftout.cli.views import check_view, present

    check_outputs(outputs, view, inputs=[])
    analysis = Analysis(diabetes_study(), _USUAL_ANALYSIS, _NO_QUESTIONS, _USUAL_NETWORK)
    check_view(view, analysis.sample, analysis.request, analysis.measure)
    tell(*INTRODUCTION)
    present(analysis.answers(analysis.questions()), view, outputs)


@app.command
def run(
    file: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    columns: ColumnFlags,
    asked: QuestionFlags = _NO_QUESTIONS,
    outputs: OutputFlags = _NO_OUTPUTS,
    view: ViewFlags = _USUAL_VIEW,
    reading: FileFlags = _USUAL_FILE,
    how: AnalysisFlags = _USUAL_ANALYSIS,
    network: NetworkFlags = _USUAL_NETWORK,
) -> None:
    """Estimate the importance of the columns of a table.

    Parameters
    ----------
    file
        CSV or TSV (also gzipped, or - for standard input), Excel, Parquet, Stata, SPSS or SAS.
    """
    from leftout.cli.learners import network_settings
    from leftout.cli.outputs import check_outputs
    from leftout.cli.overview import describe_study, dry_run_notices, role_table
    from leftout.cli.study import read_study
    from leftout.cli.views import check_view, present

    asked.check()
    inputs = [file, *filter(None, [columns.groups, asked.validate])]
    named = ["heterogeneity"] * bool(columns.treatment) + asked.names
    check_outputs(outputs, view, inputs=inputs, questions=named, model=asked.model)
    network_settings(network, how.learner)
    study = read_study(file, reading, columns, how.folds)

    # A wrong flag or an unreadable file is refused without waiting for the learning libraries.
    from leftout.cli.analysis import Analysis

    analysis = Analysis(study, how, asked, network)
    tell(*describe_study(analysis.sample, analysis.request))
    check_view(view, analysis.sample, analysis.request, analysis.measure)
    questions = analysis.questions()
    if reading.dry_run:
        print(role_table(analysis.sample, analysis.request), flush=True)
        for notice in dry_run_notices(analysis.sample, analysis.request):
            tell(notice)
        return
    present(analysis.answers(questions), view, outputs, study.labels)
    analysis.save_model()


@app.command
def predict(
    model: Path,
    file: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    output: Path | None = None,
    reading: FileFlags = _USUAL_FILE,
) -> None:
    """Predict the rows of a file with a saved model.

    Parameters
    ----------
    model
        A model that was saved with --model NAME.leftout.
    file
        The new rows, in any format that `run` reads.
    output
        A .csv file for the predictions, one line for each row. By default they are printed.
    """
    from leftout.cli.models import predict_file

    predict_file(model, file, output, reading)


@app.command
def validate(
    model: Path,
    file: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    measure: str | None = None,
    by: str | None = None,
    outputs: OutputFlags = _NO_OUTPUTS,
    view: ViewFlags = _USUAL_VIEW,
    reading: FileFlags = _USUAL_FILE,
) -> None:
    """Judge a saved model on the rows of a file, which has the outcome under the fit's names.

    Parameters
    ----------
    model
        A model that was saved with --model NAME.leftout.
    file
        The new rows, in any format that `run` reads.
    measure
        r2, or for a risk also brier, auc or c_index. A treatment's effect has mse.
    by
        Also judge it within each value of this column.
    """
    from leftout.cli.models import validate_file
    from leftout.cli.outputs import check_outputs
    from leftout.cli.views import present

    check_outputs(outputs, view, inputs=[model, file])
    if validation := validate_file(model, file, reading, measure, by):
        present([("", validation)], view, outputs)


@app.command
def show(
    file: Path, /, *, outputs: OutputFlags = _NO_OUTPUTS, view: ViewFlags = _USUAL_VIEW
) -> None:
    """Print, plot or export a saved answer, without training again.

    Parameters
    ----------
    file
        Any answer that was saved with --output NAME.leftout.
    """
    from leftout.cli.outputs import check_outputs
    from leftout.cli.views import present
    from leftout.results.io.storage import read_answer

    check_outputs(outputs, view, inputs=[file])
    present([("", read_answer(file))], view, outputs)


@app.command
def pool(*files: Path, outputs: OutputFlags = _NO_OUTPUTS, view: ViewFlags = _USUAL_VIEW) -> None:
    """Combine the results of several imputed tables into one.

    Parameters
    ----------
    files
        One result for each imputed table, saved with --output NAME.leftout.
    """
    import warnings

    from leftout.cli.outputs import check_outputs
    from leftout.cli.views import present

    check_outputs(outputs, view, inputs=files)
    # The warnings are in the result's diagnostics, and are printed from there.
    with warnings.catch_warnings(action="ignore", category=leftout.ReliabilityWarning):
        pooled = leftout.pool(files)
    present([("", pooled)], view, outputs)
