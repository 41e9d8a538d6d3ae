import pytest

from fogline_training.fitting.schedules import has_converged, rate_share
from fogline_training.recipes import load_recipe


def rates(recipe, network, epochs):
    chosen = load_recipe(recipe).sized(48 * 50, epochs).networks[network]
    return [[rate_share(chosen, epoch * 50 + step) for step in range(50)] for epoch in range(epochs)]


def test_the_papers_rate_falls_by_a_tenth_every_five_epochs():
    assert [each[0] for each in rates("papers", "dual_branch", 11)[4::3]] == pytest.approx([1, 0.9, 0.81])


@pytest.mark.parametrize(("network", "peak"), [("snapshot", 1), ("geometric", 0.3)])
def test_an_ensembles_members_each_end_a_cycle_at_the_lowest_rate(network, peak):
    by_epoch = rates("ensembles", network, 6)
    assert [each[-1] for each in by_epoch[-3:]] == pytest.approx([0.01] * 3)
    assert [max(each) for each in by_epoch[-2:]] == pytest.approx([peak] * 2, abs=0.01)


def test_convergence_is_the_mean_of_the_last_three_changes():
    accuracies = [0.2, 0.90, 0.93, 0.92, 0.94]
    assert has_converged(accuracies, 0.021)
    assert not has_converged(accuracies, 0.019)
    assert not has_converged(accuracies[2:], 1)
    assert not has_converged([1] * 9, None)
