"""Reading and analysing mammograms, without a window."""

import os

# Must precede torch. Its threads otherwise spin while they wait, which is ten times slower whenever the
# window or a decoder needs a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
