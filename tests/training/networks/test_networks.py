import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from fogline_models.reading import GRADE_CUTS_M, grade_of
from fogline_training.fitting.losses import label_distribution
from fogline_training.networks.attention import attended_box, attention_pooled, cropped
from fogline_training.networks.trunk import SmallMapConvolution


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 30_000).filter(lambda metres: metres not in GRADE_CUTS_M), st.floats(0.1, 2))
def test_a_label_distribution_sums_to_one_and_peaks_at_the_true_grade(visibility_m, sigma):
    [distribution] = label_distribution(torch.tensor([float(visibility_m)]), GRADE_CUTS_M, sigma)
    assert distribution.sum() == pytest.approx(1, abs=1e-5)
    assert distribution.argmax() + 1 == grade_of(visibility_m)


def test_the_papers_sigma_is_all_but_one_hot_and_a_cut_is_shared():
    middle, on_cut, clear = label_distribution(
        torch.tensor([100 * math.sqrt(2), 200, math.inf]), GRADE_CUTS_M, 0.2
    )
    assert middle[3] == pytest.approx(math.exp(-12.5), rel=0.01)
    assert on_cut[2:4].tolist() == pytest.approx([0.5, 0.5], abs=1e-3)
    assert clear[5] == 1


def test_attention_pooling_is_the_papers_equation_4():
    features, attention = torch.rand(2, 5, 3, 3), torch.rand(2, 4, 3, 3)
    stacked = torch.cat([(attention[:, [each]] * features).mean((2, 3)) for each in range(4)], 1)
    assert torch.allclose(attention_pooled(features, attention), stacked, atol=1e-6)


def test_the_box_encloses_what_is_over_the_threshold():
    attention = torch.zeros(1, 1, 20, 20)
    attention[..., 2:8, 10:18], attention[..., 15, 1] = 1, 0.3
    assert attended_box(attention, 0.5)[0].tolist() == pytest.approx([0.5, 0.1, 0.9, 0.4], abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 1000), st.sampled_from([0, 1e-4, 1]))
def test_a_box_is_inside_the_picture_and_never_empty(seed, contrast):
    boxes = attended_box(contrast * torch.rand(4, 1, 4, 4, generator=torch.manual_seed(seed)) ** 8, 0.5)
    assert 0 <= boxes.min() <= boxes.max() <= 1 + 1e-6
    assert (boxes[:, 2:] - boxes[:, :2]).min() > 0.19


def test_the_crop_is_what_grid_sample_gives():
    pictures = torch.rand(1, 3, 32, 32)
    grid = functional.affine_grid(
        torch.tensor([[[0.5, 0, 0.5], [0, 0.25, -0.5]]]), [1, 3, 16, 16], align_corners=False
    )
    expected = functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
    assert torch.allclose(cropped(pictures, torch.tensor([[0.5, 0.125, 1, 0.375]]), 16), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(4, 4), (2, 3), (1, 1)])
def test_a_small_map_convolution_and_its_gradients_are_a_convolutions(shape):
    torch.manual_seed(0)
    convolution = SmallMapConvolution(8, 6, 3, padding=1)
    features = torch.randn(2, 8, *shape, requires_grad=True)
    results = []
    for as_product in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled=as_product):
            output = convolution(features).float()
        results.append((output, *torch.autograd.grad(output.sin().sum(), (features, convolution.weight))))
    for expected, found in zip(*results, strict=True):
        assert (found - expected).abs().max() < 0.02 * expected.abs().max()
