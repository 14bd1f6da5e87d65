"""Files that ship with the product."""

from pathlib import Path

FOLDER = Path(__file__).parent
STARTER_MODEL = FOLDER / "starter"
PRESETS = FOLDER / "presets"
