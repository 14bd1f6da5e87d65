import pytest
import torch


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Threads only slow toy networks down, and their number changes the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield
    torch.set_num_threads(threads)
