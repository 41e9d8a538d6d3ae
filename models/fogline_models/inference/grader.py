"""The one grader: whatever evaluates or serves a bundle goes through it."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fogline_models.inference.bundle import Bundle, site_file
from fogline_models.inference.devices import Device, Precision
from fogline_models.inference.fusion import Estimate, Fusion, Outputs
from fogline_models.inference.sessions import GPU_BATCH_SIZES, open_session
from fogline_models.inference.shortcuts import doubts, has_changed, is_excused, plain_fault
from fogline_models.inference.site import SiteCorrection, contrast_features, layout
from fogline_models.media.frames import Frame
from fogline_models.media.pixels import Pixels
from fogline_models.reading import Reading


def _rows(outputs: Outputs, chosen: NDArray[np.bool_] | list[int]) -> Outputs:
    return {name: values[chosen] for name, values in outputs.items()}


def _stacked(rows: Sequence[Outputs]) -> Outputs:
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}


class Grader:
    """Safe to call from several threads."""

    def __init__(
        self,
        model_dir: Path | None = None,
        device: Device = "auto",
        threads: int = 1,
        precision: Precision = "auto",
        batch_size: int | None = None,
    ) -> None:
        bundle = Bundle.open(model_dir)
        manifest = bundle.manifest
        opened = {name: open_session(bundle, name, device, precision, threads) for name in manifest.networks}
        self._sessions = {name: session for name, (session, _) in opened.items()}
        self._sites = {each: SiteCorrection.load(bundle.verified(site_file(each))) for each in manifest.sites}
        self._shortcut_doubt = manifest.shortcut_doubt if precision == "auto" else 0
        self.fusion = Fusion(manifest)
        self.variants = {name: variant for name, (_, variant) in opened.items()}
        self.model = manifest.model
        self.sites = manifest.sites
        self.input_size = manifest.input_size
        sessions = self._sessions.values()
        self.max_batch = min(min(batch_size or each.best_batch, GPU_BATCH_SIZES[-1]) for each in sessions)

    def uncorrected(self) -> Self:
        """A twin that gives what a site correction starts from: all the networks' answer, untouched."""
        twin = copy.copy(self)
        twin._sites, twin._shortcut_doubt = {}, 0
        return twin

    def prepare(self, frame: Frame) -> Pixels:
        return frame.rgb(self.input_size, self.input_size)

    def grade(
        self,
        pictures: Sequence[Pixels],
        cameras: Sequence[str | None] | None = None,
        spare: Executor | None = None,
    ) -> list[Reading]:
        """As `assess`, read off as Readings."""
        return [self.fusion.reading(estimate) for estimate in self.assess(pictures, cameras, spare)]

    def assess(
        self,
        pictures: Sequence[Pixels],
        cameras: Sequence[str | None] | None = None,
        spare: Executor | None = None,
    ) -> list[Estimate]:
        """One Estimate for each prepared picture, in order. `cameras` picks each one's site correction.

        With a `spare` thread the networks run side by side: the same answer sooner, for more work.
        """
        named = zip(pictures, cameras or [None] * len(pictures), strict=True)
        sites = [self._site_of(picture, camera) for picture, camera in named]
        estimates = []
        for start in range(0, len(pictures), self.max_batch):
            batch = np.s_[start : start + self.max_batch]
            may_stop_early = [each is None for each in sites[batch]]
            estimates += self._estimates(np.stack(pictures[batch]), may_stop_early, spare)
        return [self._finished(*each) for each in zip(estimates, pictures, sites, strict=True)]

    def reassess(
        self, pictures: Sequence[Pixels], cameras: Sequence[str], earlier: Sequence[Estimate | None]
    ) -> list[Estimate]:
        """As `assess`, given an estimate of each camera from a moment ago, if there is one.

        The last network sees the new picture. If it finds nothing changed, the others' opinions stand.
        """
        known = {place: each.opinions for place, each in enumerate(earlier) if each and each.opinions}
        found: dict[int, Estimate] = {}
        for start in range(0, len(known), self.max_batch):
            places = list(known)[start : start + self.max_batch]
            batch = np.stack([pictures[place] for place in places])
            for place, estimate in zip(places, self._updated(batch, [known[n] for n in places]), strict=True):
                site = self._site_of(pictures[place], cameras[place])
                found[place] = self._finished(estimate, pictures[place], site)
        rest = [place for place in range(len(pictures)) if place not in found]
        found.update(
            zip(rest, self.assess([pictures[n] for n in rest], [cameras[n] for n in rest]), strict=True)
        )
        return [found[place] for place in range(len(pictures))]

    def _updated(self, batch: Pixels, earlier: Sequence[Mapping[str, Outputs]]) -> list[Estimate]:
        *others, (last, session) = self._sessions.items()
        opinion = session.run(batch)
        standing = {name: _stacked([each[name] for each in earlier]) for name in self._sessions}
        estimates = self.fusion.estimates(standing | {last: opinion})
        excused = np.array([is_excused(self.fusion, each) for each in estimates])
        changed = has_changed(opinion, standing[last]) | excused
        if not changed.any():
            return estimates
        opinions = {name: each.run(batch[changed]) for name, each in others}
        anew = self._by_all(opinions | {last: _rows(opinion, changed)})
        return [next(anew) if each else estimate for each, estimate in zip(changed, estimates, strict=True)]

    def _by_all(self, opinions: Mapping[str, Outputs]) -> Iterator[Estimate]:
        for row, estimate in enumerate(self.fusion.estimates(opinions)):
            yield replace(estimate, opinions={name: _rows(each, [row]) for name, each in opinions.items()})

    def _estimates(
        self, batch: Pixels, may_stop_early: Sequence[bool], spare: Executor | None
    ) -> list[Estimate]:
        (first, session), *later = self._sessions.items()
        started = {name: spare.submit(each.run, batch) for name, each in later} if spare else {}
        opinion = session.run(batch)
        settled = (doubts(self.fusion, first, opinion) < self._shortcut_doubt) & may_stop_early
        alone = iter(self.fusion.estimates({first: _rows(opinion, settled)}) if settled.any() else ())
        if settled.all():
            return list(alone)
        opinions = {first: _rows(opinion, ~settled)} | {
            name: _rows(started[name].result(), ~settled) if spare else each.run(batch[~settled])
            for name, each in later
        }
        together = self._by_all(opinions)
        return [next(alone if each else together) for each in settled]

    def _finished(self, estimate: Estimate, picture: Pixels, site: SiteCorrection | None) -> Estimate:
        if fault := plain_fault(picture) or estimate.fault:
            return replace(estimate, fault=fault)
        if site is None:
            return estimate
        features = contrast_features(picture)[None]
        [distribution] = site.corrected(estimate.distribution[None], features, self.fusion.log_edges)
        return replace(estimate, distribution=distribution, calibrated=True)

    def _site_of(self, picture: Pixels, camera: str | None) -> SiteCorrection | None:
        """By name; and where the picture or the correction has no name, by the view."""
        if camera and camera in self._sites:
            return self._sites[camera]
        if not (candidates := [site for name, site in self._sites.items() if not (name and camera)]):
            return None
        view = layout(picture)
        likeliest = max(candidates, key=lambda site: site.likeness(view))
        return likeliest if likeliest.likeness(view) > 0 else None
