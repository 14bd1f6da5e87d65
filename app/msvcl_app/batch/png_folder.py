"""`--png`: each image with its marks."""

from collections import Counter
from pathlib import Path
from textwrap import wrap

from msvcl_app.batch.terminal import printable
from msvcl_app.display.picture import load_picture
from msvcl_app.export.picture import Marking, Thumbnail, with_text_below
from msvcl_app.reading.marked import image_words, proposal_words, unsearched_words
from msvcl_app.reading.suggestions import mark_of
from msvcl_app.reading.wording import INTENDED_USE, density_words
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.findings import ImageResult, ModelId
from msvcl_core.exam.image import ImageInfo

LONGER_SIDE_PX = 1400
SUFFIX = ".marks.png"  # so that it cannot replace a source image
_PATH_CHARACTERS = 44  # to a line: a path has no spaces to break at


class PngFolder:
    def __init__(self, folder: Path, model: ModelId) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._model = folder, model
        self._used: Counter[str] = Counter()

    def add(self, image: ImageInfo, result: ImageResult, exam: int) -> Path | None:
        """The picture's file, if the image can be shown."""
        try:
            thumbnail = Thumbnail.of(load_picture(image), LONGER_SIDE_PX)
        except UnreadableImage:  # its reason is in the results
            return None
        shown = [
            Marking(mark_of(image.id, each), proposal_words(each)) for each in result.proposals if each.shown
        ]
        state = f"could not be analysed. {result.reason}" if result.reason else image_words(result)
        heading = ", ".join(filter(None, [f"{image.label}: {state}", unsearched_words(result)]))
        density = f"Density {density_words(result.density.category)}. " if result.density else ""
        footing = f"{density}AI suggestions of {self._model.name} {self._model.version}. {INTENDED_USE}"
        source = wrap(printable(f"Source: {image.path}"), _PATH_CHARACTERS)
        file = self._file(image, exam)
        with_text_below(thumbnail.marked(shown), [heading, footing, *source], 20).save(file, compress_level=1)
        return file

    def _file(self, image: ImageInfo, exam: int) -> Path:
        name = image.path.stem if image.path.suffix[1:].isalpha() else image.path.name
        stem = f"exam{exam:04}-{name[:64].replace('~', '-')}"
        self._used[stem.casefold()] += 1
        count = self._used[stem.casefold()]
        return self._folder / f"{stem}{f'~{count}' if count > 1 else ''}{SUFFIX}"
