"""The running workstation: the worklist, the open exam and its view. No Qt."""
