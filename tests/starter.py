import pytest

from msvcl_core.analysis.manifest import read_manifest
from msvcl_resources import STARTER_MODEL

needs_the_search = pytest.mark.skipif(
    read_manifest(STARTER_MODEL).calcifications is None,
    reason="the starter model has no networks for calcifications",
)
