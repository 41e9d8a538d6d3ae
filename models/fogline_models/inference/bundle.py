"""The model bundle: a folder of ONNX files and the manifest that describes and checksums them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from fogline_models.errors import BundleError, describe_invalid

FORMAT = 2  # Format 1 differs only in its site files.
MANIFEST_FILE = "bundle.json"
CHECK_FILE = "check.npz"
FITTED_FILE = "fitted.npy"  # Fingerprints of the pictures that it was trained or calibrated on.
INPUT_NAME = "pictures"
SHIPPED = Path(__file__).parents[1] / "shipped"

Variant = Literal["float32", "float16", "int8"]


def graph_file(network: str, variant: Variant) -> str:
    return f"{network}.{variant}.onnx"


def weights_file(network: str) -> str:
    """The fp16 weights that both float graphs read."""
    return f"{network}.weights"


def start_file(network: str) -> str:
    """What training needs, besides the graph's weights, to go on from this network."""
    return f"{network}.start.npz"


def site_file(camera: str) -> str:
    return f"site-{hashlib.sha256(camera.encode()).hexdigest()[:16]}.npz"


def check_key(network: str, variant: Variant) -> str:
    """Under which the check file holds the logits that this graph must give."""
    return f"{network}.{variant}"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class NetworkEntry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    cuts_m: tuple[PositiveInt, ...]
    variants: tuple[Variant, ...]
    exponent: float  # Its weight in the fusion and its temperature, in one.


class _Versioned(BaseModel):
    format: int


class Manifest(_Versioned):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str
    input_size: PositiveInt
    preprocessing: Literal["rgb-uint8-stretched-by-area"] = "rgb-uint8-stretched-by-area"
    networks: dict[str, NetworkEntry]
    clear_log_odds: float
    unusable_above: float
    # With less doubt than this that the air is clear, the first network answers alone.
    shortcut_doubt: float = Field(0, ge=0, le=0.5)
    sites: tuple[str, ...] = ()  # Cameras with a correction of their own; "" for one known only by its view.
    sha256: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str]

    def named(self) -> Self:
        """With a name that follows from everything else in it."""
        digest = hashlib.sha256(self.model_dump_json(exclude={"model"}).encode()).hexdigest()
        return self.model_copy(update={"model": f"fogline-{digest[:8]}"})


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path | None = None) -> Self:
        """The bundle in this folder, or the shipped one."""
        folder = folder or SHIPPED
        path = folder / MANIFEST_FILE
        try:
            text = path.read_bytes()
            if (found := _Versioned.model_validate_json(text).format) not in (1, FORMAT):
                raise BundleError(f"{folder} is in bundle format {found}; this fogline reads 1 and {FORMAT}")
            return cls(folder, Manifest.model_validate_json(text))
        except OSError as error:
            raise BundleError(f"{folder} is not a model bundle: {MANIFEST_FILE}: {error.strerror}") from error
        except ValidationError as error:
            raise BundleError(f"{path} is damaged: {describe_invalid(error)}") from error

    def move_to(self, out: Path) -> None:
        """The manifest goes last, so that a folder that has one is whole."""
        (self.folder / MANIFEST_FILE).write_text(self.manifest.model_dump_json(indent=2) + "\n", "utf-8")
        for name in (*self.manifest.sha256, MANIFEST_FILE):
            (self.folder / name).replace(out / name)

    def verified(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_file():
            raise BundleError(f"{path} is missing from the bundle")
        if checksum(path) != self.manifest.sha256.get(name):
            raise BundleError(f"{path} is damaged: it does not match its checksum")
        return path

    def graph(self, network: str, variant: Variant) -> Path:
        if variant != "int8":
            self.verified(weights_file(network))
        return self.verified(graph_file(network, variant))
