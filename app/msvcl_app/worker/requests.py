"""What passes between the window and its worker."""

from typing import Literal, NamedTuple

from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult


class Request(NamedTuple):
    """A call of one of the Analyser's methods."""

    method: Literal["analyse", "rate", "restyle"]
    arguments: tuple[object, ...]
    masses_first: bool = False  # of "analyse": asks for an Early before the answer


class Early(NamedTuple):
    """An exam's masses, sent ahead. The reply says whether to search. If not, the answer is None."""

    result: ExamResult


class ModelUnusable(UserError):
    """The model or the device cannot be opened, so no later request will fare better."""
