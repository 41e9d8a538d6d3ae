"""An alert event as it is published: with where its camera stood at the time."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from fogline.alerts.events import AlertEvent


class Place(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)

    name: str | None = None
    route: str | None = None
    km: float | None = None
    latitude: float | None = None
    longitude: float | None = None


class PlacedEvent(AlertEvent):
    """Messages are made from this alone, so that a later edit of the camera cannot change them."""

    place: Place | None
    simulated: bool = Field(description="Whether the camera was marked as simulated.")

    @classmethod
    def of(cls, event: AlertEvent, place: Place | None, simulated: bool) -> Self:
        return cls.model_validate(event.model_dump() | {"place": place, "simulated": simulated})
