"""The Qt widgets. They draw the workstation's state and pass input to it."""
