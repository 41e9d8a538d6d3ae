"""One line of the benchmark's table."""

from dataclasses import dataclass

HEADER = "| Work | fogline | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    """The bounds hold for the ratio of fogline to the baseline; with no baseline, for fogline's figure."""

    work: str
    unit: str
    fogline: float
    baseline: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def score(self) -> float:
        return self.fogline if self.baseline is None else self.fogline / self.baseline

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.score >= self.at_least
        return None if self.at_most is None else self.score <= self.at_most

    def markdown(self) -> str:
        compared = self.baseline is not None
        bounds = {"or more": self.at_least, "or less": self.at_most}
        targets = [
            f"{bound:g}{'' if compared else f' {self.unit}'} {side}"
            for side, bound in bounds.items()
            if bound is not None
        ]
        cells = [
            self.work,
            self._figure(self.fogline),
            self._figure(self.baseline),
            f"{self.score:.2f}" if compared else "",
            *(targets or [""]),
            {True: "yes", False: "**no**", None: ""}[self.met],
        ]
        return f"| {' | '.join(cells)} |"

    def _figure(self, value: float | None) -> str:
        if value is None:
            return ""
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"
