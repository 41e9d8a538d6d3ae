"""Finds the views that a camera's pictures show."""

from collections.abc import Iterable
from dataclasses import dataclass

from fogline_models.inference.signature import ViewSignature
from fogline_models.inference.site_views import find_view

_LEAST_PICTURES = 3  # Fewer are a passing lorry, or a camera in mid-turn.


@dataclass
class _Group:
    mean: ViewSignature
    count: int = 1


def distinct_views(signatures: Iterable[ViewSignature]) -> list[ViewSignature]:
    """The mean signature of each, commonest first. In a mean, traffic and shadows cancel."""
    groups = _merged(_Group(each) for each in sorted(signatures, key=lambda each: -each.texture))
    # Two frames of one view can differ more than their groups' means do.
    while len(fewer := _merged(sorted(groups, key=lambda group: -group.count))) < len(groups):
        groups = fewer
    return [group.mean for group in fewer if group.count >= _LEAST_PICTURES]


def _merged(groups: Iterable[_Group]) -> list[_Group]:
    merged: list[_Group] = []
    for group in groups:
        if (place := find_view(group.mean, [each.mean for each in merged], is_their_camera=False)) is None:
            merged.append(group)
            continue
        into = merged[place]
        into.count += group.count
        into.mean = into.mean.toward(group.mean, group.count / into.count)
    return merged
