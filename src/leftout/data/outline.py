"""All that reading new rows needs to know of a sample, without any of its rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from leftout.arrays import Floats
from leftout.data.columns.baselines import BaselineColumns
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoder
from leftout.data.columns.rereading import LevelReader, NumberReader
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.censored import TimeToEvent
from leftout.data.outcomes.outcome import Count, Outcome
from leftout.data.outcomes.treatment import Effect
from leftout.data.sample import ColumnReading, Sample
from leftout.data.schema import Schema

_SIZE, _QUANTILES, _FEW_VALUES = 200, 21, 12


@dataclass(frozen=True)
class Outline:
    """Each column and the outcome have sorted, made-up cells with about the real distribution."""

    columns: tuple[Column, ...]
    readers: tuple[NumberReader | LevelReader, ...]
    encoder: Encoder
    outcome: Outcome
    holds_text: dict[str, bool]
    """For every column of the table."""
    candidates: tuple[str, ...]
    is_array: bool
    baselines: BaselineColumns | None
    readings: tuple[ColumnReading, ...]
    uses: dict[str, str]
    design_columns: dict[str, tuple[str, ...]]
    declared: tuple[str, ...]
    is_declared_independent: bool

    @classmethod
    def of(cls, sample: Sample) -> "Outline":
        schema = sample.schema
        return cls(
            tuple(
                replace(one, values=_made_up(one.values, one.levels is not None))
                for one in sample.columns
            ),
            tuple(map(_without_rare_labels, schema.readers)),
            schema.encoder,
            _outlined(sample.outcome),
            {str(name): dtype.kind not in "iuf" for name, dtype in sample.table.dtypes.items()},
            schema.candidates,
            schema.is_array,
            schema.baselines,
            sample.readings,
            sample.uses,
            sample.design_columns,
            tuple(sorted(sample.declared)),
            sample.is_declared_independent,
        )

    def as_sample(self) -> Sample:
        types = {name: object if is_text else float for name, is_text in self.holds_text.items()}
        table, used = pd.DataFrame(columns=list(types)).astype(types), np.zeros(0, dtype=bool)
        schema = Schema(
            table,
            used,
            self.columns,
            self.readers,
            self.candidates,
            self.is_array,
            self.baselines,
            self.encoder,
        )
        return Sample(
            self.columns,
            self.outcome,
            SamplingDesign.of(np.ones(_SIZE)),
            table,
            used,
            self.readings,
            uses=self.uses,
            design_columns=self.design_columns,
            declared=frozenset(self.declared),
            is_declared_independent=self.is_declared_independent,
            schema=schema,
        )


def _made_up(cells: Floats, are_codes: bool = False) -> Floats:
    """With the same ends, the same few values, and a gap if there is any."""
    known = cells[~np.isnan(cells)].astype(float)
    if not len(known):
        return np.full(_SIZE, np.nan)
    distinct = np.unique(known)
    if are_codes or len(distinct) <= _FEW_VALUES:
        distinct = distinct[: _SIZE // 2]
        shares = np.linspace(0, 1, _SIZE - len(distinct))
        made = np.sort(np.r_[distinct, np.quantile(known, shares, method="inverted_cdf")])
    else:
        shares = np.linspace(0, 1, _QUANTILES)
        made = np.interp(np.linspace(0, 1, _SIZE), shares, np.quantile(known, shares))
    return np.append(made, np.nan if len(known) < len(cells) else made[_SIZE // 2])


def _without_rare_labels(reader: NumberReader | LevelReader) -> NumberReader | LevelReader:
    """They may name a person, and any label that is not known is read as a rare one."""
    if isinstance(reader, NumberReader):
        return reader
    return replace(
        reader, levels={label: at for label, at in reader.levels.items() if at != reader.pooled}
    )


def _outlined(outcome: Outcome) -> Outcome:
    if isinstance(outcome, Effect):
        response = _outlined(outcome.response)
        return replace(
            outcome.take(np.zeros(0, dtype=int)), values=response.values, response=response
        )
    if outcome.classes:
        return replace(outcome, values=np.arange(len(outcome.classes), dtype=float))
    if isinstance(outcome, Count):
        # The ends of the rates, and then the totals by which predictions are bounded.
        total = outcome.exposure.sum()
        rates = np.array([outcome.values.min(), outcome.values.max(), outcome.counts.sum() / total])
        return replace(outcome, values=rates, exposure=np.array([0, 0, total]))
    values = _made_up(outcome.values)
    if not isinstance(outcome, TimeToEvent):
        return replace(outcome, values=values)
    nobody = np.zeros(0, dtype=int)
    return replace(outcome.take(nobody), values=values)
