"""The open exam's DICOM results, written to a folder.

pydicom is imported on first use, so that it does not delay the first picture.
"""

from dataclasses import replace
from pathlib import Path

from msvcl_app.export.statement import Statement
from msvcl_app.reading.wording import counted
from msvcl_app.station.session import Session
from msvcl_core.errors import UserError


def statement_of(session: Session) -> Statement:
    """The open exam, exactly as the reader sees it."""
    session.require_original()
    if not (session.result and session.model) or session.running:
        raise UserError("This exam has no analysis yet, so there are no results to export.")
    if not session.revealed:
        raise UserError("The model's marks are held back. Show them first, as the results include them.")
    result = replace(session.result, model=session.model)
    return Statement(session.exam.readable, result, tuple(session.lesions), session.reading)


def export_to_folder(statement: Statement, folder: Path) -> str:
    """Slow. Returns what to tell the reader."""
    from msvcl_app.export.objects import write_results

    return f"Wrote {counted(len(write_results(statement, folder)), 'DICOM file')} to {folder}."
