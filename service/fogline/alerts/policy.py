"""An authority's alert limits."""

from itertools import groupby
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from fogline_models.reading import CEILING_M, FLOOR_M


class Step(BaseModel):
    """Several steps may share a severity and differ in advice."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    below_m: int = Field(gt=FLOOR_M, le=CEILING_M)
    severity: str = Field(min_length=1, max_length=50)
    advice: str | None = Field(None, max_length=300)


class AlertPolicy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: Annotated[tuple[Step, ...], Field(min_length=1, max_length=20)] = (
        Step(below_m=500, severity="yellow", advice="Warn of fog"),
        Step(below_m=200, severity="orange", advice="Limit speed to 60 km/h"),
        Step(below_m=100, severity="orange", advice="Limit speed to 40 km/h"),
        Step(below_m=50, severity="red", advice="Limit speed to 20 km/h"),
    )
    raise_after_s: float = Field(4, ge=0, le=3600)
    clear_after_s: float = Field(60, ge=0, le=86_400)
    clear_margin: float = Field(1.25, ge=1, le=4)

    @field_validator("steps")
    @classmethod
    def _thinnest_first(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        ordered = tuple(sorted(steps, key=lambda step: -step.below_m))
        severities = [severity for severity, _ in groupby(step.severity for step in ordered)]
        if len({step.below_m for step in steps}) < len(steps) or len(set(severities)) < len(severities):
            raise ValueError("each step needs its own below_m, and steps of one severity must be neighbours")
        return ordered

    def rank(self, visibility_m: float) -> int:
        """How many limits this visibility is under."""
        return sum(visibility_m < step.below_m for step in self.steps)

    def held_rank(self, visibility_m: float) -> int:
        """How many limits it has not risen well above. A reading at the ceiling is above them all."""
        return 0 if visibility_m >= CEILING_M else self.rank(visibility_m / self.clear_margin)

    def severity_number(self, rank: int) -> int:
        return len({step.severity for step in self.steps[:rank]})
