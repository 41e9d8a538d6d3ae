import numpy as np
import pytest
import torch

from fogline_models.inference.bundle import Bundle
from fogline_models.inference.sessions import gaps
from fogline_training.data.seeds import Stream
from fogline_training.errors import ExportError, TrainingError
from fogline_training.export.agreement import network_outputs, require_agreement
from fogline_training.export.start import load_start
from fogline_training.fitting.dataset import Dataset, Examples
from fogline_training.fitting.fit import Fit, first_network
from fogline_training.fitting.scenery.building import build_procedural
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.recipes import NetworkRecipe, load_recipe
from fogline_training.synthetic.pool import ScenePool
from fogline_training.synthetic.renders import split_renders

RECIPE = load_recipe("shipped").model_copy(update={"input_size": 64})
SMALL = NetworkRecipe(
    backbone="test_resnet",
    pretrained=False,
    cuts_m=(200, 1000),
    epochs=3,
    pictures_per_epoch=8,
    batch_size=4,
    learning_rate=1e-2,
    mixed_precision=False,
)


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    pool = ScenePool(tmp_path_factory.mktemp("scenes") / "pool")
    build_procedural(pool, 6, seed=0)
    return pool


@pytest.fixture
def dataset(pool):
    return Dataset(RECIPE, 0, Stream.TRAINING, split_renders(pool, list("aabbcc"), 0.5, pool, 0)[0])


def fitted(recipe, dataset, checkpoint):
    network = first_network("n", recipe, dataset, None)
    return Fit("n", network, dataset, dataset).run(checkpoint, checkpoint.with_name("curves"))


def test_no_camera_or_scene_is_on_both_sides_of_the_split(pool):
    training, held_out = split_renders(pool, list("aabbcc"), 0.5, pool, 0)
    drawn = [
        [np.diff(source.cumulative_odds, prepend=0) > 0 for source in each.sources]
        for each in (training, held_out)
    ]
    assert np.logical_xor(*drawn).all()
    assert drawn[1][0].sum() == 2
    assert (drawn[1][0][::2] == drawn[1][0][1::2]).all()


def test_threads_render_the_same_pictures(dataset):
    alone, together = (Examples(dataset, threads).__getitems__(list(range(40))) for threads in (1, 4))
    assert all(torch.equal(one.pixels, other.pixels) for one, other in zip(alone, together, strict=True))


def test_a_resumed_run_gives_the_weights_of_an_unbroken_one(dataset, tmp_path):
    recipe = SMALL.model_copy(
        update={"attention_maps": 2, "crop_size": 64, "averaged_epochs": 3, "schedule": "step"}
    )
    unbroken = fitted(recipe, dataset, tmp_path / "unbroken")
    fitted(recipe.model_copy(update={"epochs": 1}), dataset, tmp_path / "resumed")
    resumed = fitted(recipe, dataset, tmp_path / "resumed")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


def test_averaging_takes_the_last_epochs_and_recomputes_batch_norm(dataset, tmp_path):
    recipe = SMALL.model_copy(update={"schedule": "step"})
    second, third = (
        fitted(recipe.model_copy(update={"epochs": epochs}), dataset, tmp_path / "plain") for epochs in (2, 3)
    )
    averaged = fitted(recipe.model_copy(update={"averaged_epochs": 2}), dataset, tmp_path / "averaged")
    torch.testing.assert_close(
        averaged.base_head.weight, (second.base_head.weight + third.base_head.weight) / 2
    )
    backbone = averaged.trunk.backbone
    pictures = torch.tensor(np.stack([dataset.shot(number).pixels for number in range(8)]))
    torch.testing.assert_close(
        backbone.bn1.running_mean,
        backbone.conv1(averaged.trunk.scaled(pictures)).mean((0, 2, 3)),
        atol=0.1,
        rtol=0.1,
    )
    assert backbone.bn1.num_batches_tracked == recipe.steps_per_epoch


def test_a_graph_that_is_not_the_network_fails_the_export():
    size = Bundle.open().manifest.input_size
    pictures = np.random.default_rng(0).integers(0, 255, (2, size, size, 3), np.uint8)
    untrained = VisibilityNetwork(RECIPE.networks["efficientnet"]).eval()
    with pytest.raises(ExportError, match="disagrees with PyTorch"):
        require_agreement(
            Bundle.open().graph("efficientnet", "float32"),
            "float32",
            pictures,
            network_outputs(untrained, pictures),
        )


def test_an_unknown_key_in_a_recipe_is_named(tmp_path):
    (tmp_path / "recipe.toml").write_text("imput_size = 64")
    with pytest.raises(TrainingError, match="imput_size"):
        load_recipe(str(tmp_path / "recipe.toml"))


@pytest.mark.parametrize("name", RECIPE.networks)
def test_a_bundle_gives_back_the_network_it_was_exported_from(name):
    network, shipped = VisibilityNetwork(RECIPE.networks[name]), Bundle.open()
    load_start(network, shipped, name)
    with np.load(shipped.verified("check.npz")) as check:
        expected = network_outputs(network.eval(), check["pictures"])["logits"]
        assert gaps(expected, check[f"{name}.float32"]).max() < 0.01


@pytest.mark.parametrize("name", ["shipped", "own-data", "papers"])
def test_each_built_in_recipe_has_both_networks(name):
    assert [each.backbone.split(".")[0] for each in load_recipe(name).networks.values()] == [
        "resnet18",
        "efficientnet_b0",
    ]


def test_training_stops_once_it_has_converged(dataset, tmp_path):
    fitted(SMALL.model_copy(update={"epochs": 50, "converged_at": 1}), dataset, tmp_path / "checkpoint")
    assert len(torch.load(tmp_path / "checkpoint")["accuracies"]) == 4
