"""`Model`: a fit's predictions, without its rows."""

from typing import Any

import pandas as pd

from leftout.api import model_format
from leftout.data.phrases import counted
from leftout.estimand.measures import DEFAULT_MEASURE, measure_name
from leftout.questions.diagnostics import warned
from leftout.questions.models import Portable
from leftout.questions.prediction import new_predictions
from leftout.questions.validation import Validating
from leftout.results.io.files import PathLike
from leftout.results.io.storage import MODEL, check_saved_name, write_document
from leftout.results.text.formatting import listed, printable
from leftout.results.validation import Validation


class Model:
    """A model to hand on, from `Fit.model` or `leftout.load`.

    It gives the fit's own predictions for new rows, and holds no row of the fit's table. It does
    hold the names of columns and levels, and quantiles of each column with its two extremes.
    """

    def __init__(self, portable: Portable) -> None:
        self._portable = portable

    def predict(self, X: Any) -> pd.DataFrame:
        """Predictions for new rows, as `Fit.predict` gives them.

        Parameters
        ----------
        X
            The new rows. A row may have one gap or level that the fit never saw, and is then
            predicted without that column. A row with several is refused.
        """
        return new_predictions(self._portable, X, self._portable.absent_names)

    def validate(
        self,
        X: Any,
        y: Any = None,
        *,
        measure: str = DEFAULT_MEASURE,
        by: Any = None,
        weights: Any = None,
        clusters: Any = None,
        strata: Any = None,
        order: Any = None,
    ) -> Validation:
        """How the model does on new rows, beside how the fit did on its own held-out ones.

        The arguments are those of `Fit.validate`. The terms are those of the fit, or its 30 leading
        columns. The measure is "r2", or for a risk also "brier", "auc" or "c_index". That of a
        treatment's effect is "mse".
        """
        design = {"weights": weights, "clusters": clusters, "strata": strata, "order": order}
        portable = self._portable
        measure = measure_name(measure, portable.sample.outcome.type)
        return warned(
            Validating.read(portable, portable.groups, X, y, measure, by, **design).validation()
        )

    def save(self, path: PathLike) -> None:
        """Write a versioned JSON file, by convention NAME.leftout, that `leftout.load` reads."""
        check_saved_name(path)
        write_document(MODEL, {"model": model_format.stored(self._portable)}, path)

    def __repr__(self) -> str:
        sample, absent = self._portable.sample, self._portable.absent_names
        names = [one.name for one in sample.columns if one.name not in absent]
        title = sample.outcome.description.title()
        return printable(
            f"<Model of {title!r} from {counted(len(names), 'column')}: {listed(names)}>"
        )
