"""Peak memory and time of `msvcl analyze` on 2,000 images, against a tenth of them. Not on Windows."""

import os
import subprocess
import sys
import time
from pathlib import Path

from _dicom import phantom_views, workspace, write_exams


def analyse(folder: Path) -> tuple[float, int]:
    command = [sys.executable, "-m", "msvcl_app.cli", "analyze", str(folder), "--json", f"{folder}.json"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)


with workspace() as work:
    views = phantom_views(work, spacing_mm=0.5)
    write_exams(views, work / "few", 50)
    write_exams(views, work / "many", 500)
    (few_s, few_mib), (many_s, many_mib) = analyse(work / "few"), analyse(work / "many")

print(f"200 images: {few_s:.0f} s, {few_mib} MiB. 2,000 images: {many_s:.0f} s, {many_mib} MiB")
print(f"memory {many_mib / few_mib:.2f}× (target 1.2× at most), time {many_s / few_s:.1f}× (10× at most)")
