"""Real mammograms beside the checkout. They are not part of the project, so their tests can skip."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the real mammograms in ../shared")
