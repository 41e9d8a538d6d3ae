"""The settings that every worker must agree on. `fogline serve` puts them in Redis."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from fogline.settings import Retention, Settings
from fogline.watch.policy import AlertPolicy


class Rules(BaseModel):
    model_config = ConfigDict(frozen=True)

    interval_s: float
    alerts: AlertPolicy
    retention: Retention

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(interval_s=settings.interval_s, alerts=settings.alerts, retention=settings.retention)
