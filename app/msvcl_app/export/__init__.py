"""Results as DICOM objects: a CAD report, a presentation state and a summary picture."""
