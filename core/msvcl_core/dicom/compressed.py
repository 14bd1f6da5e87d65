"""One compressed frame, through pydicom's decoders."""

import warnings

import numpy as np
from pydicom.encaps import encapsulate
from pydicom.pixels import get_decoder
from pydicom.uid import UID

from msvcl_core.dicom.elements import DicomFile
from msvcl_core.dicom.frames import Layout
from msvcl_core.errors import UnreadableImage


def decompress(file: DicomFile, layout: Layout, frame: bytes) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):
            values, _ = get_decoder(UID(file.syntax)).as_array(
                encapsulate([frame]),
                raw=True,
                rows=layout.rows,
                columns=layout.columns,
                number_of_frames=1,
                samples_per_pixel=layout.samples,
                planar_configuration=int(layout.planar),
                bits_allocated=layout.bits_allocated,
                bits_stored=layout.bits_stored,
                pixel_representation=int(layout.signed),
                photometric_interpretation=layout.photometric,
            )
    except Exception as error:  # each codec has its own
        raise UnreadableImage(
            f"Cannot decode the pixel data ({UID(file.syntax).name}). Export the image uncompressed."
        ) from error
    return np.require(values, requirements="CW")
