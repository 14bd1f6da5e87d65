"""Random changes to training patches, made on the device."""
