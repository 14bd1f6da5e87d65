"""One exam's results as DICOM files."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path

from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from msvcl_app.durable import write_durably
from msvcl_app.export.cad_report import cad_report
from msvcl_app.export.ledger import editions_for
from msvcl_app.export.picture import Thumbnail
from msvcl_app.export.presentation import presentation_states
from msvcl_app.export.statement import Statement
from msvcl_app.export.study import Study, read_sources
from msvcl_app.export.summary import VIEW_PX, summary_capture
from msvcl_core.errors import UnreadableImage, UserError

_NAMES = {"SR": "report", "PR": "marks", "OT": "summary"}


def encode_results(statement: Statement) -> dict[str, bytes]:
    """By file name. The same statement again gives the same objects, UIDs and all."""
    sources = read_sources(statement.images)
    edition, *earlier = editions_for(statement)
    study = Study(sources, edition, earlier)
    views = {}
    for image in statement.images:
        with suppress(UnreadableImage):  # the statement says why it failed
            views[image.uid] = Thumbnail.of(image, VIEW_PX)
    files = {}
    try:
        for made in (
            cad_report(statement, study),
            *presentation_states(statement, study, views),
            summary_capture(statement, study, views),
        ):
            if all(
                str(each.value).isascii() for each in made.iterall() if each.VR in CUSTOMIZABLE_CHARSET_VR
            ):
                del made.SpecificCharacterSet  # some old archives refuse UTF-8
            stream = BytesIO()
            made.save_as(stream, enforce_file_format=True)
            files[f"{_NAMES[made.Modality]}-{made.SOPInstanceUID[-20:]}.dcm"] = stream.getvalue()
    except (ValueError, TypeError) as error:
        raise UserError(
            f"A header beside {statement.images[0].path} has a value that DICOM does not allow, so the "
            "results cannot join its study. Export the images again."
        ) from error
    return files


def write_results(statement: Statement, folder: Path) -> list[Path]:
    try:
        files = {folder / name: data for name, data in encode_results(statement).items()}
        for file, data in files.items():
            write_durably(file, data)
    except OSError as error:
        raise UserError(
            f"{error.filename or folder} cannot be written ({error.strerror}). Choose another folder."
        ) from error
    return list(files)
