"""Errors whose text is written for the user."""


class UserError(Exception):
    """Names the file, the cause and the remedy. Commands and dialogs show it without a traceback."""


class UnreadableImage(UserError):
    """A file is damaged, foreign or implausible."""


class UnsuitableImage(UserError):
    """A file is sound, but the model was not made for it."""
