"""The one grader: whatever evaluates or serves a bundle goes through it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fogline_models.bundle import Bundle, site_file
from fogline_models.devices import Device, Precision
from fogline_models.flatness import plain_fault
from fogline_models.frame import Frame
from fogline_models.fusion import Estimate, Fusion
from fogline_models.pixels import Pixels
from fogline_models.reading import Reading
from fogline_models.sessions import open_session
from fogline_models.site import SiteCorrection, contrast_features, layout


class Grader:
    """Safe to call from several threads."""

    def __init__(
        self,
        model_dir: Path | None = None,
        device: Device = "auto",
        threads: int = 1,
        precision: Precision = "auto",
    ) -> None:
        bundle = Bundle.open(model_dir)
        manifest = bundle.manifest
        opened = {name: open_session(bundle, name, device, precision, threads) for name in manifest.networks}
        self._sessions = {name: session for name, (session, _) in opened.items()}
        self._sites = {each: SiteCorrection.load(bundle.verified(site_file(each))) for each in manifest.sites}
        self.fusion = Fusion(manifest)
        self.variants = {name: variant for name, (_, variant) in opened.items()}
        self.model = manifest.model
        self.input_size = manifest.input_size
        self.max_batch = min(session.max_batch for session in self._sessions.values())

    def prepare(self, frame: Frame) -> Pixels:
        return frame.rgb(self.input_size, self.input_size)

    def grade(self, pictures: Sequence[Pixels], cameras: Sequence[str | None] | None = None) -> list[Reading]:
        """One Reading for each prepared picture, in order."""
        return [self.fusion.reading(estimate) for estimate in self.assess(pictures, cameras)]

    def assess(
        self, pictures: Sequence[Pixels], cameras: Sequence[str | None] | None = None
    ) -> list[Estimate]:
        """One Estimate for each prepared picture, in order. `cameras` picks each one's site correction."""
        graded = zip(self.estimates(pictures), pictures, cameras or [None] * len(pictures), strict=True)
        return [self._corrected(*each) for each in graded]

    def estimates(self, pictures: Sequence[Pixels]) -> Iterator[Estimate]:
        """What the networks say, before any site correction."""
        for start in range(0, len(pictures), self.max_batch):
            batch = np.stack(pictures[start : start + self.max_batch])
            estimates = self.fusion.estimates(
                {name: each.run(batch) for name, each in self._sessions.items()}
            )
            for picture, estimate in zip(batch, estimates, strict=True):
                yield replace(estimate, fault=plain_fault(picture) or estimate.fault)

    def _corrected(self, estimate: Estimate, picture: Pixels, camera: str | None) -> Estimate:
        if estimate.fault or not (site := self._site_of(picture, camera)):
            return estimate
        features = contrast_features(picture)[None]
        [distribution] = site.corrected(estimate.distribution[None], features, self.fusion.log_edges)
        return replace(estimate, distribution=distribution)

    def _site_of(self, picture: Pixels, camera: str | None) -> SiteCorrection | None:
        """By name; and where the picture or the correction has no name, by the view."""
        if camera and camera in self._sites:
            return self._sites[camera]
        if not (candidates := [site for name, site in self._sites.items() if not (name and camera)]):
            return None
        view = layout(picture)
        likeliest = max(candidates, key=lambda site: site.likeness(view))
        return likeliest if likeliest.likeness(view) > 0 else None
