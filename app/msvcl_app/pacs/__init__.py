"""Exchange with a PACS: its nodes, the network, and what waits to be read or sent. No Qt."""
