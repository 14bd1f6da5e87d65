"""One model on one scanner's signed readings, against what the model's card promises."""

from collections.abc import Callable
from pathlib import Path

from msvcl_app.site.data_set import Exported, export, site_labels
from msvcl_app.site.drift import scanner_of
from msvcl_app.site.folders import pictures_folder, site_folder
from msvcl_app.site.process import ComparingProcess
from msvcl_app.site.pseudonyms import Pseudonyms
from msvcl_core.tables.images import IMAGE_TABLE
from msvcl_resources import STARTER_MODEL


def scanners() -> list[str]:
    return sorted({scanner_of(one.image) for one in site_labels()})


class AcceptanceTest:
    """Each scanner keeps its latest result."""

    def __init__(self, scanner: str) -> None:
        self._scanner = scanner
        self._folder = site_folder() / "acceptance" / Pseudonyms().name("scanner", scanner)
        self.process = ComparingProcess(self._folder)

    def start(self, model: Path, device: str | None, progress: Callable[[int], object]) -> Exported:
        labelled = [one for one in site_labels() if scanner_of(one.image) == self._scanner]
        exported = export(labelled, self._folder, pictures_folder(), progress)
        split = "all" if model == STARTER_MODEL else "test"  # any other may have learnt from this site
        self.process.compare(model.absolute(), self._folder / IMAGE_TABLE, "--split", split, device=device)
        return exported
