"""Listing 10,000 files, against pydicom's `dcmread` without pixels on each."""

from contextlib import closing

from _dicom import best_seconds, phantom_views, workspace, write_exams
from pydicom import dcmread

from msvcl_app.store.store import Store
from msvcl_core.sources import scan

EXAMS = 2500
PRIVATE_ELEMENTS = 70  # with these the header has about 125 elements, as real units' have

with workspace() as work, closing(Store()) as store:
    views = phantom_views(work, spacing_mm=1.5)
    for view in views:
        block = view.private_block(0x0019, "A UNIT", create=True)
        for number in range(PRIVATE_ELEMENTS):
            block.add_new(number, "DS", number)
    files = [file for exam in write_exams(views, work / "exams", EXAMS) for file in exam]
    assert len(list(store.headers.scan(work / "exams"))) == len(files)
    baseline, first, again = best_seconds(
        lambda: [dcmread(file, stop_before_pixels=True).Rows for file in files],
        lambda: list(scan([work / "exams"])),
        lambda: list(store.headers.scan(work / "exams")),
        rounds=5,
    )

print(f"dcmread on {len(files):,} files: {baseline:.2f} s")
print(f"first listing: {first:.2f} s, {first / baseline:.1f} times as long")
print(f"second listing: {again:.2f} s, {baseline / again:.1f}× (target 20×)")
