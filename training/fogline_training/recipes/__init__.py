"""A recipe is data: a TOML file that says what to train, on how much, and how."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from fogline_models.errors import describe_invalid
from fogline_training.errors import TrainingError

Proportion = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=64, multiple_of=32)]
Loss = Literal["kl", "cross-entropy"]
_BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NetworkRecipe(_Strict):
    backbone: str
    pretrained: bool = True
    frozen: tuple[str, ...] = ()  # Modules of the backbone that keep their first weights; * is a wildcard.
    cuts_m: tuple[PositiveInt, ...] = Field(min_length=2)

    attention_maps: NonNegativeInt = 0  # M. With none, features are averaged.
    crop_size: Side | None = None  # With none, there is no second branch.
    threshold_range: tuple[Proportion, Proportion] = (0.4, 0.6)

    label_sigma: PositiveFloat = 0.2  # In bins.
    base_loss: Loss = "kl"
    crop_loss: Loss = "cross-entropy"
    base_weight: PositiveFloat = 1.0  # Lambda.
    geometry_weight: NonNegativeFloat = (
        0.0  # Of what a render knows and a label does not: haze, and where is far.
    )

    epochs: PositiveInt
    pictures_per_epoch: NonNegativeInt = 0  # 0 for one pass over the pictures.
    batch_size: int = Field(ge=2)
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["cosine", "step", "snapshot", "geometric"] = "cosine"
    converged_at: NonNegativeFloat | None = None  # E: stop once training accuracy moves no more than this.
    averaged_epochs: NonNegativeInt = 0  # Stochastic weight averaging over this many last epochs.
    mixed_precision: bool = True
    # What CPUs run in int8: the whole trunk, its large 1x1 convolutions, or nothing.
    int8: bool | Literal["pointwise"] = False

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if list(self.cuts_m) != sorted(set(self.cuts_m)):
            raise ValueError("cuts_m must rise")
        if self.crop_size and not self.attention_maps:
            raise ValueError("a crop needs attention_maps to guide it")
        return self

    @property
    def steps_per_epoch(self) -> int:
        return max(1, self.pictures_per_epoch // self.batch_size)


class Recipe(_Strict):
    input_size: Side
    start_from_shipped: bool = False
    procedural_scenes: int = Field(2000, ge=2)
    depth_lessons: PositiveInt = 400
    stills_share: Proportion = 0  # Of the rendered pictures, where there are clear stills.
    rendered_share: float = Field(0, ge=0, lt=1)  # Of all pictures. The rest are real ones.
    real_stills_share: Proportion = 0.35  # Of the real pictures, where there are labelled ones and stills.
    # Of a picture labelled with a range. With none, a point in the range is learnt as if it were measured.
    range_weight: NonNegativeFloat = 0.0
    distinct_renders: NonNegativeInt = 0  # They are kept, and used again in turn. With 0, none is used twice.
    keep_test_pictures: bool = True  # Whether some labelled pictures are set aside for `evaluate`.
    fault_share: Proportion
    vary_pictures: bool = True
    calibration_pictures: int = Field(ge=8)
    clear_log_odds: float = 0.0
    unusable_above: Proportion = 0.5
    networks: dict[Annotated[str, Field(pattern=r"^\w+$")], NetworkRecipe] = Field(min_length=1)

    def sized(self, one_pass: int, epochs: int | None) -> Self:
        """With the number of pictures known, and perhaps the user's own number of epochs."""
        networks = {
            name: each.model_copy(
                update={
                    "pictures_per_epoch": each.pictures_per_epoch or one_pass,
                    "epochs": epochs or each.epochs,
                }
            )
            for name, each in self.networks.items()
        }
        return self.model_copy(update={"networks": networks})


def load_recipe(name_or_path: str) -> Recipe:
    try:
        return Recipe.model_validate(_table(_BUILT_IN.get(name_or_path, Path(name_or_path))))
    except ValidationError as error:
        raise TrainingError(f"recipe {name_or_path}: {describe_invalid(error)}") from error


def _table(path: Path) -> dict[str, Any]:
    built_in = f"Built in: {', '.join(_BUILT_IN)}"
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise TrainingError(f"recipe {path}: {error.strerror}. {built_in}") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TrainingError(f"recipe {path} is not TOML in UTF-8: {error}") from error
    base, shared = table.pop("extends", None), table.pop("every_network", {})
    if base is not None and str(base) not in _BUILT_IN:
        raise TrainingError(f"recipe {path} extends {base!r}. {built_in}")
    inherited = _table(_BUILT_IN[base]) if base else {}
    networks = _merged(inherited, table).get("networks")
    for_each = {"networks": dict.fromkeys(networks, shared)} if isinstance(networks, dict) else {}
    return _merged(_merged(inherited, for_each), table)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = (key for key in changes if isinstance(base.get(key), dict) and isinstance(changes[key], dict))
    return base | changes | {key: _merged(base[key], changes[key]) for key in nested}
