from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from fogline_training.data.label import Label
from fogline_training.data.seeds import Stream
from fogline_training.fitting.dataset import Dataset, Photographs
from fogline_training.fitting.losses import range_loss
from fogline_training.fitting.scenery.building import build_procedural
from fogline_training.recipes import load_recipe
from fogline_training.synthetic.pool import ScenePool, ShotCache
from fogline_training.synthetic.renders import split_renders

RECIPE = load_recipe("shipped").model_copy(update={"input_size": 64, "fault_share": 0.2})


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    pool = ScenePool(tmp_path_factory.mktemp("scenes") / "pool")
    build_procedural(pool, 3, seed=0)
    return Dataset(RECIPE, 0, Stream.TRAINING, split_renders(pool, [], 0, pool, 0)[0])


def facts(shot):
    return shot.pixels.tobytes(), shot.haze.tobytes(), shot.visibility_m, shot.view_m, shot.fault


def test_a_kept_render_is_the_one_that_would_be_made(dataset, tmp_path):
    cached = replace(dataset, cache=ShotCache(tmp_path / "renders", 20, 64))
    fresh = [facts(dataset.shot(number)) for number in range(20)]
    assert [facts(cached.shot(number)) for number in reversed(range(20))] == fresh[::-1]
    assert all(cached.cache.get(number) for number in range(20))
    assert [facts(cached.shot(number)) for number in range(20)] == fresh


def test_a_render_comes_round_again_with_other_pixels(dataset, tmp_path):
    cached = replace(dataset, cache=ShotCache(tmp_path / "renders", 7, 64))
    for first, again in ((cached.shot(number), cached.shot(number + 7)) for number in range(7)):
        assert first.visibility_m == again.visibility_m
        assert first.fault or (first.pixels != again.pixels).any()


def test_a_render_that_was_cut_short_is_made_again(dataset, tmp_path):
    cache = ShotCache(tmp_path / "renders", 9, 64)
    assert cache.get(0) is None
    cache.put(0, dataset.shot(0))
    cache.path.write_bytes(cache.path.read_bytes()[:-50])
    assert cache.get(0) is None
    cache.put(3, dataset.shot(3))
    assert [bool(cache.get(number)) for number in range(5)] == [False, False, False, True, False]


def test_renders_stills_and_labelled_pictures_come_in_the_recipes_shares(dataset, tmp_path):
    path = tmp_path / "picture.png"
    Image.effect_noise((96, 96), 40).convert("RGB").save(path)
    mixed = replace(
        dataset,
        recipe=RECIPE.model_copy(update={"rendered_share": 0.2, "real_stills_share": 0.25}),
        labelled=Photographs([Label(path=path, span_m=(60, 240))]),
        stills=Photographs.of_stills([path]),
    )
    lowest_m = [(mixed.shot(number).span_m or (0,))[0] for number in range(200)]
    assert np.array([lowest_m.count(each) for each in (0, 1000, 60)]) / 200 == pytest.approx(
        [0.2, 0.2, 0.6], abs=0.09
    )


def test_a_range_is_as_content_with_any_bin_that_it_reaches():
    sure_of_each_bin = torch.eye(5) * 30
    loss = range_loss(sure_of_each_bin, torch.tensor([[100.0, 300.0]] * 5), (50, 100, 200, 500))
    assert (loss < 0.01).tolist() == [False, False, True, True, False]
    assert 3 < loss.max() < 5
