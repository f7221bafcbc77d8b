"""What a result keeps about its outcome, and the outcome's title."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

OutcomeType = Literal[
    "continuous", "binary", "multiclass", "ordinal", "count", "risk", "restricted_mean", "effect"
]

_AFFIRMATIVE = ("1", "true", "yes", "y")
_TIME_UNIT = re.compile(r"(?<![a-z])(minute|hour|day|week|month|year)s?(?![a-z])", re.I)


@dataclass(frozen=True)
class FollowUpCounts:
    """How the rows stood at one horizon."""

    horizon: float
    events: int
    competing: int
    censored: int
    followed: int


@dataclass(frozen=True)
class TreatmentDescription:
    column: str
    treated: str
    control: str
    treated_rows: int
    response: OutcomeType
    """The type of the outcome that the treatment acts on."""
    probability: float | None = None
    probability_column: str | None = None
    """In a trial, one of these two gives the chance of the treatment."""

    @property
    def is_trial(self) -> bool:
        return self.probability is not None or self.probability_column is not None

    def arms(self, labels: Mapping[str, str]) -> tuple[str, str]:
        """The treated one and then the control, such as "arm = drug"."""
        name = labels.get(self.column, self.column)
        treated, control = (
            labels.get(f"{self.column}={arm}", f"{name} = {labels.get(arm, arm)}")
            for arm in (self.treated, self.control)
        )
        return treated, control


@dataclass(frozen=True)
class OutcomeDescription:
    """An outcome without its rows."""

    name: str
    """The column of the outcome, or of the times."""
    type: OutcomeType = "continuous"
    classes: tuple[str, ...] = ()
    event: str | None = None
    """The class that counts as the event, or the cause of a time to an event."""
    events: int | None = None
    """The rows in that class, the total of a count, or the events by the last horizon."""
    class_rows: tuple[int, ...] = ()
    exposure: str | None = None
    event_column: str | None = None
    time_unit: str | None = None
    """Such as "day", where the times were durations."""
    follow_up: tuple[FollowUpCounts, ...] = ()
    landmarks: tuple[float, ...] = ()
    late_entries: int = 0
    treatment: TreatmentDescription | None = None
    """Of an effect. The other fields, but for the type, then describe what it acts on."""

    @property
    def response(self) -> "OutcomeDescription":
        """What was measured on each row."""
        if self.treatment is None:
            return self
        return replace(self, type=self.treatment.response, treatment=None)

    def title(self, labels: Mapping[str, str] | None = None) -> str:
        """Such as "loan = bad", or with labels "death within 5 years".

        A class is labelled under "column=class", or under its own name.
        """
        labels = labels or {}
        if self.treatment is not None:
            treated, _ = self.treatment.arms(labels)
            return f"the effect of {treated} on {self.response.title(labels)}"
        name = labels.get(self.name, self.name)
        if self.follow_up:
            event = self._event(self.event_column or "the event", labels)
            lead = "time free of " * (self.type == "restricted_mean")
            return f"{lead}{event} {self._period(name)}{self._origin()}"
        if self.exposure is not None:
            return f"{name} per unit of {labels.get(self.exposure, self.exposure)}"
        return self._event(self.name, labels)

    def _event(self, column: str, labels: Mapping[str, str]) -> str:
        name = labels.get(column, column)
        if self.event is None:
            return name
        if (own := labels.get(f"{column}={self.event}")) is not None:
            return own
        if self.event in labels:
            return f"{name} = {labels[self.event]}"
        if column in labels and self.event.lower() in _AFFIRMATIVE:
            return name
        return f"{name} = {self.event}"

    def _origin(self) -> str:
        if len(self.landmarks) > 1:
            return " after each landmark"
        return f" after the landmark {self.landmarks[0]:,.7g}" if any(self.landmarks) else ""

    def _period(self, time_label: str) -> str:
        *earlier, last = (f"{one.horizon:,.7g}" for one in self.follow_up)
        horizons = f"{', '.join(earlier)} and {last}" if earlier else last
        named = _TIME_UNIT.search(time_label) or _TIME_UNIT.search(self.name)
        if not (unit := self.time_unit or (named and named[1].lower())):
            if any(self.landmarks):
                return f"within a time of {horizons}"
            return f"by {time_label}{' =' * (time_label.lower() != 'time')} {horizons}"
        return f"within {horizons} {unit}{'s' * (horizons != '1')}"
