import json
import re
import shutil

import numpy as np
import pytest

from fogline_models.errors import BundleError, DeviceError
from fogline_models.grader import Grader
from fogline_models.inference import bundle, sessions
from fogline_models.inference.bundle import Bundle


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(bundle.SHIPPED, tmp_path / "bundle")


def edit_manifest(folder, **changes):
    path = folder / bundle.MANIFEST_FILE
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def rewrite_check(folder, **changes):
    path = folder / bundle.CHECK_FILE
    with np.load(path) as check:
        arrays = {**check, **{key: change(check[key]) for key, change in changes.items()}}
    np.savez(path, allow_pickle=True, **arrays)
    edit_manifest(folder, sha256=Bundle.open(folder).manifest.sha256 | {path.name: bundle.checksum(path)})


def test_the_shipped_bundle_is_whole_small_and_holds_no_path():
    shipped = Bundle.open()
    files = [shipped.verified(name) for name in shipped.manifest.sha256]
    assert sum(path.stat().st_size for path in files) < 50e6
    assert not [
        path for path in files if path.suffix == ".onnx" and re.search(rb"/\w+/\w+\.py", path.read_bytes())
    ]


def test_a_cpu_runs_quantised_graphs_unless_told_not_to():
    assert set(Grader(device="cpu").variants.values()) == {"cpu int8"}
    assert set(Grader(device="cpu", precision="float").variants.values()) == {"cpu float32"}


def test_a_bundle_that_names_no_shortcut_has_none(folder):
    path = folder / bundle.MANIFEST_FILE
    manifest = json.loads(path.read_text())
    assert manifest.pop("shortcut_doubt")
    path.write_text(json.dumps(manifest))
    assert Bundle.open(folder).manifest.shortcut_doubt == 0


def test_a_variant_that_fails_the_check_is_not_used(folder):
    rewrite_check(folder, **{"dual_branch.int8": np.negative})
    assert Grader(folder, "cpu").variants["dual_branch"] == "cpu float32"


def test_a_pickle_in_a_bundle_is_not_loaded(folder):
    rewrite_check(folder, pictures=lambda pictures: pictures.astype(object))
    with pytest.raises((BundleError, ValueError), match="pickle"):
        Grader(folder, "cpu")


@pytest.mark.parametrize(
    ("name", "precision"), [("efficientnet.weights", "float"), ("efficientnet.int8.onnx", "auto")]
)
def test_damaged_weights_are_refused(folder, name, precision):
    with (folder / name).open("r+b") as weights:
        weights.write(b"damage")
    with pytest.raises(BundleError, match=f"{name} is damaged"):
        Grader(folder, "cpu", precision=precision)


def test_a_later_format_is_refused_by_number(folder):
    edit_manifest(folder, format=3, novelty=True)
    with pytest.raises(BundleError, match="format 3; this fogline reads 1 and 2"):
        Bundle.open(folder)


def test_a_folder_that_is_no_bundle_is_named(tmp_path):
    with pytest.raises(BundleError, match="is not a model bundle"):
        Bundle.open(tmp_path)


@pytest.mark.skipif(sessions._has_gpu_driver(), reason="there is a GPU")
@pytest.mark.parametrize("device", ["cuda", "tensorrt"])
def test_a_gpu_that_is_asked_for_and_absent_fails_loudly(device):
    with pytest.raises(DeviceError, match="needs an NVIDIA GPU"):
        Grader(device=device)


def test_the_gpu_graph_through_bound_buffers_agrees_with_the_cpu_graph(monkeypatch):
    monkeypatch.setattr(sessions, "GPU_BATCH_SIZES", (1, 4))
    shipped = Bundle.open()
    with np.load(shipped.verified(bundle.CHECK_FILE)) as check:
        pictures, expected = check["pictures"], check["dual_branch.float32"]
    providers = [("CPUExecutionProvider", {})]
    bound = sessions.BoundSession(
        shipped.graph("dual_branch", "float16"), providers, shipped.manifest.input_size, "cpu"
    )
    for chosen in (np.s_[:], np.s_[1:], np.s_[::-1]):
        assert sessions.gaps(bound.run(pictures[chosen])["logits"], expected[chosen]).max() < 0.02
