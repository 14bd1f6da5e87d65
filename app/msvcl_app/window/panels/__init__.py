"""What stands around the pictures: worklist, findings, report and bars."""
