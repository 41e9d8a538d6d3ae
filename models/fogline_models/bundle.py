"""The model bundle: a folder of ONNX files and the manifest that describes and checksums them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from fogline_models.errors import BundleError, describe_invalid

FORMAT = 1
MANIFEST_FILE = "bundle.json"
CHECK_FILE = "check.npz"
INPUT_NAME = "pictures"
SHIPPED = Path(__file__).parent / "shipped"

Variant = Literal["float32", "float16", "int8"]


def graph_file(network: str, variant: Variant) -> str:
    return f"{network}.{variant}.onnx"


def weights_file(network: str) -> str:
    """The fp16 weights that both float graphs read."""
    return f"{network}.weights"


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
    sha256: dict[str, str]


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
            if (found := _Versioned.model_validate_json(text).format) != FORMAT:
                raise BundleError(f"{folder} is in bundle format {found}; this fogline reads format {FORMAT}")
            return cls(folder, Manifest.model_validate_json(text))
        except OSError as error:
            raise BundleError(f"{folder} is not a model bundle: {MANIFEST_FILE}: {error.strerror}") from error
        except ValidationError as error:
            raise BundleError(f"{path} is damaged: {describe_invalid(error)}") from error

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
