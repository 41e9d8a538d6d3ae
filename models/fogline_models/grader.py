"""The one grader: whatever evaluates or serves a bundle goes through it."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import batched
from pathlib import Path
from typing import Self

import numpy as np

from fogline_models.frame import Frame
from fogline_models.inference.bundle import Bundle
from fogline_models.inference.devices import Device, Precision
from fogline_models.inference.fusion import Estimate, Fusion, Outputs
from fogline_models.inference.sessions import GPU_BATCH_SIZES, open_session
from fogline_models.inference.shortcuts import doubts, has_changed, plain_fault
from fogline_models.inference.site import SiteCorrection, SiteCorrections
from fogline_models.media.pixels import Pixels
from fogline_models.media.regions import Framing, crop_and_mask
from fogline_models.reading import Reading, Region


@dataclass
class _Job:
    pixels: Pixels
    site: SiteCorrection | None
    standing: dict[str, Outputs]  # What the networks said of this camera a moment ago.
    opinions: dict[str, Outputs] = field(default_factory=dict)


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
        self._corrections: SiteCorrections | None = SiteCorrections(bundle)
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
        twin._corrections, twin._shortcut_doubt = None, 0
        return twin

    def framing(self, camera: str | None) -> Framing:
        """The region and masks that this camera was calibrated with."""
        return self._corrections.framing(camera) if self._corrections else Framing()

    def prepare(self, frame: Frame, roi: Region | None = None, masks: Sequence[Region] = ()) -> Pixels:
        return crop_and_mask(frame, self.input_size, roi, masks)

    def grade(
        self,
        pictures: Sequence[Pixels],
        cameras: Sequence[str | None] | None = None,
        spare: Executor | None = None,
    ) -> list[Reading]:
        """As `assess`, read off as Readings."""
        return [self.fusion.reading(estimate) for estimate in self.assess(pictures, cameras, spare=spare)]

    def assess(
        self,
        pictures: Sequence[Pixels],
        cameras: Sequence[str | None] | None = None,
        earlier: Sequence[Estimate | None] | None = None,
        spare: Executor | None = None,
    ) -> list[Estimate]:
        """One Estimate for each prepared picture, in order. `cameras` picks each one's site correction.

        `earlier` gives an estimate of the same camera from a moment ago, which may spare a network.
        With a `spare` thread the networks run side by side: the same answer sooner, for more work.
        """
        find = self._corrections.find if self._corrections else lambda *_: None
        unknown = [None] * len(pictures)
        jobs = (
            _Job(pixels, find(pixels, camera), dict(before.opinions) if before else {})
            for pixels, camera, before in zip(pictures, cameras or unknown, earlier or unknown, strict=True)
        )
        batches = batched(jobs, self.max_batch, strict=False)
        return [estimate for batch in batches for estimate in self._assess_batch(batch, spare)]

    def _assess_batch(self, jobs: Sequence[_Job], spare: Executor | None) -> list[Estimate]:
        """One network sees each picture, and the others only if its answer is not enough."""
        first, *later = names = list(self._sessions)
        started = {name: spare.submit(self._run, name, jobs) for name in later} if spare else {}

        def ask(name: str, chosen: Sequence[_Job]) -> None:
            if not (chosen := [job for job in chosen if name not in job.opinions]):
                return
            opinions = started[name].result() if name in started else self._run(name, chosen)
            for job in chosen:
                job.opinions[name] = opinions[id(job)]

        ask(first, [job for job in jobs if not job.standing])
        ask(names[-1], [job for job in jobs if job.standing])
        unsettled = [job for job in jobs if not self._is_settled(job)]
        for name in names:
            ask(name, unsettled)
        return self._fuse(jobs)

    def _run(self, network: str, jobs: Sequence[_Job]) -> dict[int, Outputs]:
        outputs = self._sessions[network].run(np.stack([job.pixels for job in jobs]))
        return {
            id(job): {name: values[row : row + 1] for name, values in outputs.items()}
            for row, job in enumerate(jobs)
        }

    def _is_settled(self, job: _Job) -> bool:
        [(network, opinion)] = job.opinions.items()
        if job.standing:
            return not has_changed(opinion, job.standing[network])[0]
        return job.site is None and doubts(self.fusion, network, opinion)[0] < self._shortcut_doubt

    def _fuse(self, jobs: Sequence[_Job]) -> list[Estimate]:
        heard = [job.standing | job.opinions for job in jobs]
        rows_by_networks = defaultdict(list)
        for row, opinions in enumerate(heard):
            rows_by_networks[tuple(opinions)].append(row)
        estimates: dict[int, Estimate] = {}
        for networks, rows in rows_by_networks.items():
            outputs = {name: _stacked([heard[row][name] for row in rows]) for name in networks}
            estimates.update(zip(rows, self.fusion.estimates(outputs), strict=True))
        return [self._finish(estimates[row], job) for row, job in enumerate(jobs)]

    def _finish(self, estimate: Estimate, job: _Job) -> Estimate:
        if len(job.opinions) == len(self._sessions):
            estimate = replace(estimate, opinions=job.opinions)
        if fault := plain_fault(job.pixels) or estimate.fault:
            return replace(estimate, fault=fault)
        if job.site is None:
            return estimate
        distribution = job.site.apply(estimate.distribution, job.pixels, self.fusion.log_edges)
        return replace(
            estimate, distribution=distribution, calibrated=distribution is not estimate.distribution
        )


def _stacked(rows: Sequence[Outputs]) -> Outputs:
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
