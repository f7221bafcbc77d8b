"""What the commands do with a saved model: predict the rows of a file, or judge it on them."""

import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from leftout.api.loading import load
from leftout.api.model import Model
from leftout.cli.options import FileFlags
from leftout.cli.outputs import file_identity
from leftout.cli.study import read_new_rows, read_options
from leftout.cli.terminal import tell
from leftout.data.outcomes.outcome import Outcome
from leftout.errors import InputError, ReliabilityWarning
from leftout.estimand.measures import measure_name
from leftout.results.io.export import spreadsheet_text
from leftout.results.io.files import begins_with, check_writable, checked_suffix, write_atomically
from leftout.results.validation import Validation


def predict_file(path: Path, file: Path, output: Path | None, reading: FileFlags) -> None:
    if output is not None:
        checked_suffix(output, [".csv"])
        if file_identity(output) in map(file_identity, (path, file)):
            raise InputError(f"Cannot write {str(output)!r}: it is an input. Choose another.")
    model = _model_in(path)
    rows = read_new_rows(file, read_options(reading, None), model._portable.sample)
    if reading.dry_run:
        model._portable.sample.schema.read(rows, model._portable.absent_names)
        return
    with warnings.catch_warnings(
        record=True, action="always", category=ReliabilityWarning
    ) as found:
        text = _as_csv(model.predict(rows), model._portable.sample.outcome)
    for warning in found:
        tell(f"Warning: {warning.message}")
    if output is None:
        print(text, end="", flush=True)
        return
    # Only earlier predictions are replaced, since any other CSV file may be data.
    header = text.encode().lower().splitlines(keepends=True)[0]
    check_writable(output, lambda existing: begins_with(existing, header))
    write_atomically(output, text.encode())
    tell(f"Wrote {output}")


def validate_file(
    path: Path, file: Path, reading: FileFlags, measure: str | None, by: str | None
) -> Validation | None:
    """None in a dry run."""
    model = _model_in(path)
    sample = model._portable.sample
    needed = [one.name for one in sample.readings if one.role in ("event", "start", "exposure")]
    options = replace(read_options(reading, sample.outcome.name), needed=tuple(needed))
    rows = read_new_rows(file, options, sample, [by] if by else [])
    if reading.dry_run:
        sample.schema.read(rows, model._portable.absent_names)
        return None
    # The warnings are in the answer's diagnostics, and are printed from there.
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        return model.validate(rows, measure=measure_name(measure, sample.outcome.type), by=by)


def _model_in(path: Path) -> Model:
    if not isinstance(model := load(path), Model):
        raise InputError(
            f"{str(path)!r} holds a result, and no model. `leftout run` saves one with --model."
        )
    return model


def _as_csv(predictions: pd.DataFrame, outcome: Outcome) -> str:
    """Under the name of a time, or a bare horizon, a risk would be taken for a time."""
    names = [spreadsheet_text(str(one)) for one in predictions]
    names = [f"{outcome.type}_by_{one:.12g}" for one in outcome.horizons] or names
    table = predictions.set_axis(names, axis=1)
    digits = None if outcome.type == "continuous" else "%.7g"
    return table.to_csv(index=False, lineterminator="\n", float_format=digits)
