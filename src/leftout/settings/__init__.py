"""The tuned numbers and the switches of the method, as one value that is passed in."""

from dataclasses import dataclass, field

from leftout.settings.baselines import BaselineSettings
from leftout.settings.columns import ColumnSettings
from leftout.settings.findings import FindingsSettings
from leftout.settings.hazards import HazardSettings
from leftout.settings.independence import IndependenceSettings
from leftout.settings.inference import InferenceSettings
from leftout.settings.network import NetworkSettings, ProxySettings
from leftout.settings.regression import RegressionSettings
from leftout.settings.selection import SelectionSettings
from leftout.settings.stack import LinearSettings, ProjectionSettings, StackSettings, TreeSettings
from leftout.settings.treatment import TreatmentSettings
from leftout.settings.validation import ValidationSettings


@dataclass(frozen=True)
class Settings:
    regression: RegressionSettings = field(default_factory=RegressionSettings)
    stack: StackSettings = field(default_factory=StackSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    linear: LinearSettings = field(default_factory=LinearSettings)
    trees: TreeSettings = field(default_factory=TreeSettings)
    projection: ProjectionSettings = field(default_factory=ProjectionSettings)
    hazards: HazardSettings = field(default_factory=HazardSettings)
    treatment: TreatmentSettings = field(default_factory=TreatmentSettings)
    inference: InferenceSettings = field(default_factory=InferenceSettings)
    independence: IndependenceSettings = field(default_factory=IndependenceSettings)
    columns: ColumnSettings = field(default_factory=ColumnSettings)
    proxies: ProxySettings = field(default_factory=ProxySettings)
    findings: FindingsSettings = field(default_factory=FindingsSettings)
    selection: SelectionSettings = field(default_factory=SelectionSettings)
    baselines: BaselineSettings = field(default_factory=BaselineSettings)
    validation: ValidationSettings = field(default_factory=ValidationSettings)
