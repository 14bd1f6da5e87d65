"""One exam's results as DICOM files."""

from io import BytesIO
from pathlib import Path

from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from msvcl_app.durable import write_durably
from msvcl_app.export.attaching import attach
from msvcl_app.export.cad_report import cad_report
from msvcl_app.export.ledger import editions_for
from msvcl_app.export.presentation import presentation_states
from msvcl_app.export.sources import citable_headers
from msvcl_app.export.study import Study
from msvcl_app.export.summary import summary_capture
from msvcl_app.reading.attachments import Attachments
from msvcl_app.reading.signed import Snapshot
from msvcl_core.errors import UserError

_NAMES = {"SR": "report", "PR": "marks", "OT": "summary"}


def encode_results(snapshot: Snapshot, attachments: Attachments | None = None) -> dict[str, bytes]:
    """By file name. The same snapshot again gives the same objects, UIDs and all.

    Only without `attachments` does it need the images' files.
    """
    attachments = attachments or attach(snapshot)[0]
    headers = citable_headers(snapshot.images, attachments.headers)
    edition, *earlier = editions_for(snapshot)
    study = Study(headers, edition, earlier)
    overviews = {i.id: attachments.overviews[i.id] for i in snapshot.images if i.id in attachments.overviews}
    files = {}
    try:
        for made in (
            cad_report(snapshot, study),
            *presentation_states(snapshot, study, overviews),
            summary_capture(snapshot, study, overviews),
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
            f"A header beside {snapshot.images[0].path} has a value that DICOM does not allow, so the "
            "results cannot join its study. Export the images again."
        ) from error
    return files


def write_results(snapshot: Snapshot, folder: Path, attachments: Attachments | None = None) -> list[Path]:
    try:
        files = {folder / name: data for name, data in encode_results(snapshot, attachments).items()}
        for file, data in files.items():
            write_durably(file, data)
    except OSError as error:
        raise UserError(
            f"{error.filename or folder} cannot be written ({error.strerror}). Choose another folder."
        ) from error
    return list(files)
