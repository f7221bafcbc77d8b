"""One result under one reader's options and labels: what all of its views start from."""

from dataclasses import dataclass

from leftout.caching import cached_property
from leftout.inference.estimates import Estimates, Family
from leftout.results.annotations import Annotations
from leftout.results.diagnostics import Diagnostics
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.ranking import Ranking, ranking_of
from leftout.results.record import Record
from leftout.results.text import wording
from leftout.results.variation import may_be_chance

_ALL_TARGETS = {
    "horizon": "average over the horizons",
    "class": "all classes together",
    "cut point": "all cut points together",
}


@dataclass(frozen=True)
class View:
    estimates: Estimates
    annotations: Annotations
    options: TableOptions
    names: DisplayNames
    sort: bool = True

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """With labels in place of names."""
        return self.names.diagnostics()

    @property
    def record(self) -> Record:
        return self.diagnostics.record

    @cached_property
    def ranking(self) -> Ranking:
        return ranking_of(
            self.estimates,
            self.annotations,
            self.options,
            self.names,
            sort=self.sort and not self.is_unranked,
        )

    @property
    def is_unranked(self) -> bool:
        """Whether the terms are those of a treatment's effect that was not shown to vary."""
        return may_be_chance(self.record.variation, self.options.level)

    @property
    def earlier_release(self) -> str | None:
        """The one by whose rules the intervals and tests of a loaded result are made."""
        return self.estimates.rules.release

    @property
    def is_symmetric(self) -> bool:
        """Whether an interval is the estimate plus and minus a multiple of its standard error."""
        return self.options.interval == "plain" or self.estimates.signed

    @property
    def target_noun(self) -> str:
        """What has rows of its own: a "horizon", a "class" or a "cut point"."""
        return "cut point" if self.record.outcome_type == "ordinal" else self.estimates.target_kind

    @property
    def within(self) -> str:
        """Such as " within each subgroup": the rows that are adjusted together."""
        kinds = ["subgroup"] if self.estimates.subgroups else []
        kinds += [self.target_noun] if self.estimates.targets else []
        return f" within each {' and '.join(kinds)}" if kinds else ""

    def family_name(self, family: Family) -> str:
        """Such as "sex = F, death within 5 years". That of the overall family is empty."""
        parts = []
        if family.subgroup is not None:
            parts.append(f"{self.record.by or 'subgroup'} = {self.names.subgroup(family.subgroup)}")
        if family.target is not None:
            parts.append(wording.target_name(self.record, family.target))
        return ", ".join(parts)

    def family_heading(self, family: Family) -> str:
        """Such as "sex = F (120 rows)". Empty where there is only one family."""
        heading = self.family_name(family)
        if not heading and self.estimates.subgroups:
            heading = f"All rows ({self.diagnostics.rows_used:,})"
        if family.target is None and self.estimates.targets:
            together = _ALL_TARGETS[self.target_noun]
            if not self.record.chosen_measure.averages_horizons:
                together = "until the last horizon"
            heading = f"{heading}, {together}" if heading else together.capitalize()
        if family.subgroup in self.record.subgroup_rows:
            heading += f" ({self.record.subgroup_rows[family.subgroup]:,} rows)"
        return heading
