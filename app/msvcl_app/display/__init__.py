"""Where each image hangs and what grey each screen pixel gets. No Qt."""
