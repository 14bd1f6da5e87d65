"""Files and folders are often named after patients, so hiding identity hides paths too."""

import os
import re

from msvcl_app.settings import Settings
from msvcl_core.home import home

HIDDEN_PATH = "[a file or folder] Show patient identity to read the rest."
_PATH_START = re.compile(r"""(?<![^\s('"])(/\S|[A-Za-z]:[\\/]|\\\\)""")


def discreet(text: str, settings: Settings) -> str:
    """A name may hold anything, so nothing tells where a path ends, and all that follows its start goes.

    What is inside the data folder is named by the product, and stays.
    """
    if not settings.hide_identity:
        return text
    text = re.sub(rf"{re.escape(str(home()))}(?={re.escape(os.sep)})", "(data folder)", text)
    start = _PATH_START.search(text)
    return text[: start.start()] + HIDDEN_PATH if start else text
