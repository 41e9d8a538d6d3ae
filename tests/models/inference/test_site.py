import tarfile
from pathlib import Path

import numpy as np
import pytest

from fogline_models.inference.bundle import Bundle
from fogline_models.inference.site import SiteCorrections


def test_sites_written_by_0_2_0_correct_as_they_did(tmp_path):
    """0.2.0 fitted a named site and an unnamed one to renders, and gave its answers for three views."""
    with tarfile.open(Path(__file__).parent / "released" / "0.2.0-sites.tar.xz") as archive:
        archive.extractall(tmp_path)
    sites, answers = SiteCorrections(Bundle.open(tmp_path)), dict(np.load(tmp_path / "answers.npz"))
    before, changed = answers["distribution"], 0
    for picture, by_camera in zip(answers["pictures"], answers["corrected"], strict=True):
        for camera, expected in zip(answers["cameras"].tolist(), by_camera, strict=True):
            site = sites.find(picture, camera or None)
            after = site.apply(before, picture, answers["log_edges"]) if site else before
            assert after == pytest.approx(expected, abs=1e-3)
            changed += after is not before
    assert changed == 6
