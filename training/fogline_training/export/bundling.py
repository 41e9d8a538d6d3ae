"""Puts a bundle together, and moves it into place only when every check has passed."""

import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from fogline_models.inference import bundle
from fogline_models.inference.bundle import Bundle, Manifest, NetworkEntry, Variant, graph_file
from fogline_models.media.pixels import Floats, Pixels
from fogline_training.data.fitted_record import FittedRecord
from fogline_training.errors import ExportError
from fogline_training.export.agreement import graph_outputs, network_outputs, require_agreement
from fogline_training.export.calibration import calibrated, with_shortcut
from fogline_training.export.float_graphs import traced, write_float_graphs
from fogline_training.export.int8_graph import write_int8_graph
from fogline_training.export.int8_pointwise import write_pointwise_int8_graph
from fogline_training.export.start import write_start
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.recipes import Recipe

logger = logging.getLogger(__name__)

_CHECK_PICTURES, _AGREEMENT_PICTURES, _RANGE_PICTURES = 2, 48, 200


def write_bundle(
    out: Path,
    networks: Mapping[str, VisibilityNetwork],
    recipe: Recipe,
    pictures: Pixels,
    visibility_m: Floats,
    record: FittedRecord,
) -> Manifest:
    """`pictures` are ones the networks were not trained on; `visibility_m` is NaN for the unusable."""
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        variants = {
            name: _write_graphs(folder, name, network, pictures) for name, network in networks.items()
        }
        # In middling fog the distributions are spread out, so that a fault in the arithmetic shows.
        _write_check(
            folder, variants, pictures[np.argsort(abs(np.log(visibility_m / 300)))[:_CHECK_PICTURES]]
        )
        record.save(folder)
        sha256 = {path.name: bundle.checksum(path) for path in sorted(folder.iterdir())}
        entries = {
            name: NetworkEntry(
                cuts_m=network.recipe.cuts_m, variants=variants[name], exponent=1 / len(networks)
            )
            for name, network in networks.items()
        }
        manifest = Manifest(
            format=bundle.FORMAT,
            model="",
            input_size=recipe.input_size,
            networks=entries,
            clear_log_odds=recipe.clear_log_odds,
            unusable_above=recipe.unusable_above,
            sha256=sha256,
        )
        logger.info("calibrating on %d pictures", len(pictures))
        outputs = {
            name: graph_outputs(folder / graph_file(name, variants[name][-1]), pictures) for name in networks
        }
        manifest = with_shortcut(calibrated(manifest, outputs, visibility_m), outputs).named()
        Bundle(folder, manifest).move_to(out)
    return manifest


def _write_graphs(
    folder: Path, name: str, network: VisibilityNetwork, pictures: Pixels
) -> tuple[Variant, ...]:
    logger.info("exporting %s", name)
    model = traced(network, torch.tensor(pictures[:2]))
    write_float_graphs(model, folder, name)
    write_start(network, folder, name)
    sample = pictures[-_AGREEMENT_PICTURES:]
    expected = network_outputs(network, sample)
    floats: tuple[Variant, ...] = ("float16", "float32")
    for variant in floats:
        require_agreement(folder / graph_file(name, variant), variant, sample, expected)
    if not network.recipe.int8:
        return floats
    quantised = folder / graph_file(name, "int8")
    write = write_pointwise_int8_graph if network.recipe.int8 == "pointwise" else write_int8_graph
    write(model, quantised, pictures[:_RANGE_PICTURES])
    try:
        require_agreement(quantised, "int8", sample, expected)
    except ExportError as error:
        logger.warning("%s; CPUs will run %s in float", error, name)
        quantised.unlink()
        return floats
    return (*floats, "int8")


def _write_check(folder: Path, variants: Mapping[str, tuple[Variant, ...]], pictures: Pixels) -> None:
    expected = {
        bundle.check_key(name, variant): graph_outputs(folder / graph_file(name, variant), pictures)["logits"]
        for name, its_variants in variants.items()
        for variant in its_variants
    }
    np.savez_compressed(
        folder / bundle.CHECK_FILE, allow_pickle=False, **{bundle.INPUT_NAME: pictures}, **expected
    )
