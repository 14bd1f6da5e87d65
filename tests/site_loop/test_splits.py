from pathlib import Path

from msvcl_app.site.folders import site_folder
from msvcl_app.site.pseudonyms import Pseudonyms
from msvcl_core.exam.identity import Identity
from msvcl_core.exam.image import ImageInfo

# What release 0.1.0 gives the patient IDs 0 to 49 under this key.
HELD_OUT = {
    "val": [9, 11, 12, 19, 22, 27, 40, 41],
    "test": [0, 1, 15, 17, 26, 28, 29, 31, 33, 34, 36, 43, 47, 48, 49],
}


def test_a_patient_stays_in_the_split_that_an_earlier_release_gave_her():
    site_folder().mkdir(parents=True, exist_ok=True)
    (site_folder() / "secret.json").write_text('{"format": 1, "secret": "made up"}')
    images = [
        ImageInfo(path=Path(), uid="", rows=1, columns=1, identity=Identity(patient_id=str(number)))
        for number in range(50)
    ]
    splits = list(map(Pseudonyms().split, images))
    assert {name: [n for n, split in enumerate(splits) if split == name] for name in HELD_OUT} == HELD_OUT
