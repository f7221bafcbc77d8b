from .api.analysis import fit as fit
from .api.analysis import importance as importance
from .api.estimators import AugmentedClassifier as AugmentedClassifier
from .api.estimators import AugmentedRegressor as AugmentedRegressor
from .api.external import from_predictions as from_predictions
from .api.fit import Fit as Fit
from .api.loading import load as load
from .api.model import Model as Model
from .api.pooling import pool as pool
from .api.reading import read as read
from .api.reading import read_groups as read_groups
from .api.selector import ImportanceSelector as ImportanceSelector
from .data.outcomes.survival import Survival as Survival
from .data.outcomes.treatment import TreatmentEffect as TreatmentEffect
from .errors import InputError as InputError
from .errors import ReliabilityWarning as ReliabilityWarning
from .estimand.groups import subsets as subsets
from .learners.augmented import AugmentedNetwork as AugmentedNetwork
from .learners.augmented import SeparateNetworks as SeparateNetworks
from .results.result import Result as Result

__version__: str
