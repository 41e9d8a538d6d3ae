"""Alerts along a route, joined into fog banks. Neighbours describe an alert, and never suppress it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from fogline.alerts.condition import Condition, Sight

NEIGHBOUR_KM = 10  # Cameras farther apart say nothing about the road between them.


class Post(NamedTuple):
    """A camera at its place on the road."""

    camera: str
    route: str | None
    km: float | None
    seen: Condition


class RouteCamera(BaseModel):
    id: str
    km: float | None
    sight: Sight = Field(
        description="fog: an alert is in force. suspect: under a limit, with no alert yet. blind: no current "
        "reading. short: the view is too short to rule out an alert's fog. clear: seen above every limit."
    )
    visibility_m: int | None
    sees_to_m: int | None


class Bank(BaseModel):
    from_km: float | None = Field(description="Of its first alert. Null for a camera with no km.")
    to_km: float | None = Field(description="Of its last alert.")
    clear_before_km: float | None = Field(
        None, description="The nearest lower km that is seen to be clear. The fog may reach that far."
    )
    clear_after_km: float | None = Field(None, description="Likewise, the nearest higher km.")
    patchy: bool = Field(False, description="Fog at one place, with both neighbours seen to be clear.")
    cameras: list[str] = Field(description="Those with an alert, in order of km.")
    blind: list[str] = Field([], description="Cameras within its extent that have no alert and cannot see.")
    severity: str = Field(description="Of its worst alert, as are the next three.")
    severity_number: int
    below_m: int
    advice: str | None
    visibility_m: int | None = Field(description="The lowest current reading of its cameras.")
    confirmed: bool = Field(description="False when none of its alerts is confirmed.")


class Route(BaseModel):
    route: str
    cameras: list[RouteCamera] = Field(description="In order of km, then those with no km.")
    banks: list[Bank] = Field(description="In the same order. Every alert on the route is in exactly one.")


def routes(posts: Iterable[Post]) -> list[Route]:
    """Worst first. Cameras with no route are left out."""
    by_route: dict[str, list[Post]] = defaultdict(list)
    for post in posts:
        if post.route:
            by_route[post.route].append(post)
    return sorted((_route(name, along) for name, along in by_route.items()), key=_worst_first)


def _worst_first(route: Route) -> tuple[float, bool, str]:
    below_m = min((bank.below_m for bank in route.banks), default=float("inf"))
    return below_m, all(camera.sight == "clear" for camera in route.cameras), route.route


def _route(name: str, posts: list[Post]) -> Route:
    posts.sort(key=lambda post: (post.km is None, post.km or 0, post.camera))
    cameras = [
        RouteCamera(
            id=post.camera,
            km=post.km,
            sight=post.seen.sight,
            visibility_m=post.seen.visibility_m,
            sees_to_m=post.seen.sees_to_m,
        )
        for post in posts
    ]
    unplaced = [_bank([post]) for post in posts if post.seen.alert and post.km is None]
    return Route(route=name, cameras=cameras, banks=[*_Road(posts).banks(), *unplaced])


class _Road:
    """The places that have cameras. Those at one km, such as one for each direction, are one place."""

    def __init__(self, posts_in_order: Sequence[Post]) -> None:
        self._places: dict[float, list[Post]] = defaultdict(list)
        for post in posts_in_order:
            if post.km is not None:
                self._places[post.km].append(post)
        self._kms = list(self._places)
        self._clear_kms = [km for km in self._kms if self._is_clear(km)]

    def banks(self) -> Iterator[Bank]:
        run: list[float] = []
        for km in (km for km in self._kms if "fog" in self._sights(km)):
            if run and not self._joins(run[-1], km):
                yield self._bank_over(run[0], run[-1])
                run = []
            run.append(km)
        if run:
            yield self._bank_over(run[0], run[-1])

    def _sights(self, km: float) -> set[Sight]:
        return {post.seen.sight for post in self._places[km]}

    def _is_clear(self, km: float) -> bool:
        return self._sights(km) & {"fog", "suspect", "clear"} == {"clear"}

    def _joins(self, low_km: float, high_km: float) -> bool:
        """Only a clear view parts two alerts: a blind camera between them does not."""
        clear_between = bisect_left(self._clear_kms, high_km) - bisect_left(self._clear_kms, low_km)
        return _are_neighbours(low_km, high_km) and not clear_between

    def _bank_over(self, from_km: float, to_km: float) -> Bank:
        first, end = bisect_left(self._kms, from_km), bisect_right(self._kms, to_km)
        within = [each for km in self._kms[first:end] for each in self._places[km]]
        beside = self._kms[max(first - 1, 0) : first] + self._kms[end : end + 1]
        clear_beside = [km for km in beside if self._is_clear(km) and _are_neighbours(km, from_km)]
        after = bisect_right(self._clear_kms, to_km)
        surroundings = {
            "clear_before_km": self._clear_kms[after - 1] if after else None,
            "clear_after_km": self._clear_kms[after] if after < len(self._clear_kms) else None,
            "patchy": from_km == to_km and len(clear_beside) == 2,
            "blind": [post.camera for post in within if post.seen.sight == "blind"],
        }
        return _bank([post for post in within if post.seen.sight == "fog"]).model_copy(update=surroundings)


def _are_neighbours(one_km: float, other_km: float) -> bool:
    return round(abs(one_km - other_km), 6) <= NEIGHBOUR_KM  # 16.1 - 6.1 is a little over 10.


def _bank(posts: Sequence[Post]) -> Bank:
    alerts = [post.seen.alert for post in posts if post.seen.alert]
    worst = min(alerts, key=lambda alert: alert.below_m)
    return Bank(
        from_km=posts[0].km,
        to_km=posts[-1].km,
        cameras=[post.camera for post in posts],
        **worst.model_dump(include={"severity", "severity_number", "below_m", "advice"}),
        visibility_m=min((post.seen.visibility_m for post in posts if post.seen.visibility_m), default=None),
        confirmed=any(alert.confirmed for alert in alerts),
    )
