"""Windows that open for one question or one page."""
