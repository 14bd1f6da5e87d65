"""What to tell the user about an error that no stage expected."""

import traceback

from msvcl_core.errors import UserError


def is_out_of_memory(error: BaseException) -> bool:
    """torch has a class for it on CUDA only."""
    words = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(word in str(error) for word in words)


def explained(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if is_out_of_memory(error):
        return "Too little memory. Close other programs, or add --device cpu, and run the same command again."
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'A file'} cannot be used: {error.strerror or error}. Check it and try again."
        )
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"An unexpected error stopped the run, in {place.name}: {error!r}. The same command resumes it."
