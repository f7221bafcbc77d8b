"""A regression that errs on the side of flexibility, for the tests of columns that have proxies.

Two smooth regressions miss the same corners of a function, and their shared error looks like an
effect. A network that overfits a little trades that bias for noise (Newey and Robins, 2018).
"""

import numpy as np

from leftout.arrays import Floats
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.learners.training import Training
from leftout.settings import Settings


def undersmoothed(
    settings: Settings, inputs: Encoded, targets: Floats, design: SamplingDesign
) -> Floats:
    """Cross-fitted predictions of some targets."""
    # JAX takes longer to import than most tables, which need none of this, take to test.
    from leftout.learners.network.fitting import fit_plain
    from leftout.learners.network.options import NetworkOptions

    tuning = settings.proxies
    options = NetworkOptions(
        (tuning.hidden_layers,),
        ("relu",),
        (tuning.penalty / len(targets),),
        fill="constant",
        steps=tuning.steps,
        learning_rate=tuning.learning_rate,
        masked=False,
    )
    centre, scale = targets.mean(axis=0), targets.std(axis=0) + 1e-300
    targets = (targets - centre) / scale
    nothing = np.zeros((1, inputs.owner.max() + 1), dtype=bool)
    table = Training(inputs, targets, Link.IDENTITY, design, nothing, len(targets), settings)
    folds, predicted = table.folds(tuning.folds, np.random.default_rng(0)), np.zeros_like(targets)
    for fold in np.unique(folds).tolist() if np.ptp(folds) else ():
        network = fit_plain(options, table.take(folds != fold), fold)
        predicted[folds == fold] = network.in_full(inputs.take(folds == fold))
    return centre + scale * predicted
