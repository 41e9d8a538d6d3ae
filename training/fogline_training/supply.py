"""The pictures of a run, rendered or photographed, each decided by the seed and its own number alone."""

from dataclasses import dataclass

from fogline_training.photographs import Photographs
from fogline_training.recipes import Recipe
from fogline_training.renders import Renders
from fogline_training.seeds import Stream, generator
from fogline_training.synthetic.fields import chance
from fogline_training.synthetic.shots import Shot


@dataclass(frozen=True)
class Supply:
    recipe: Recipe
    seed: int
    stream: Stream
    renders: Renders | None
    photographs: Photographs | None = None

    def shot(self, number: int) -> Shot:
        rng = generator(self.seed, self.stream, number)
        size, fault_share = self.recipe.input_size, self.recipe.fault_share
        if self.photographs and not chance(rng, self.recipe.rendered_share):
            return self.photographs.shot(rng, size, fault_share, self.recipe.vary_photographs)
        assert self.renders is not None
        return self.renders.shot(rng, size, fault_share)
