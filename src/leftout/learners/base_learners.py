"""The base learners that a stack can hold, by their names in the settings."""

from functools import partial

from leftout.learners.additive import validate_additive
from leftout.learners.linear import validate_net, validate_ridge
from leftout.learners.network.fitting import validate_network
from leftout.learners.network.options import NetworkOptions
from leftout.learners.trees import validate_trees
from leftout.learners.validation import BaseLearner


def base_learners(names: tuple[str, ...], options: NetworkOptions) -> list[BaseLearner]:
    by_name: dict[str, BaseLearner] = {
        "additive": validate_additive,
        "ridge": validate_ridge,
        "elastic_net": validate_net,
        "trees": validate_trees,
        "network": partial(validate_network, options),
    }
    return [by_name[name] for name in names]
