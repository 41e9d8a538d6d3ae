"""Training's branch of the exception tree."""

from fogline_models.errors import FoglineError


class TrainingError(FoglineError):
    """The data, the recipe or the output folder cannot be used."""


class ExportError(FoglineError):
    """An exported network does not agree with the trained one."""
