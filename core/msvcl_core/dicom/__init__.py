"""DICOM in and out."""

import logging
import warnings

# pydicom's warnings about odd values quote them, and a value can be a patient's name.
warnings.filterwarnings("ignore", module="pydicom")
logging.getLogger("pydicom").propagate = False
