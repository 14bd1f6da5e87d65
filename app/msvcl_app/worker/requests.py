"""What passes between the window and its worker."""

from typing import Literal, NamedTuple

from msvcl_core.errors import UserError


class Request(NamedTuple):
    """A call of one of the Analyser's methods."""

    method: Literal["analyse", "rate", "restyle"]
    arguments: tuple[object, ...]


class ModelUnusable(UserError):
    """The model or the device cannot be opened, so no later request will fare better."""
