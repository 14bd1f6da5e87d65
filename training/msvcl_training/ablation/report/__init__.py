"""Tables and figures from the files of finished cells. Needs neither torch nor the images."""
