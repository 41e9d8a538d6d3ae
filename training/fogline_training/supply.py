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
        source = self.renders or self.photographs
        if self.renders and self.photographs and not chance(rng, self.recipe.rendered_share):
            source = self.photographs
        assert source is not None
        return source.shot(rng, self.recipe.input_size, self.recipe.fault_share)
