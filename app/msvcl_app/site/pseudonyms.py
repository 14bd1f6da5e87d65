"""Names that mean nothing outside the site, and never change."""

import hmac
import secrets

from filelock import FileLock

from msvcl_app.durable import Stored, make_folder
from msvcl_app.site.folders import site_folder
from msvcl_core.exam.image import ImageInfo
from msvcl_core.splits import Split, position_of, split_at

TEST_SHARE = 0.2
LETTERS = "bcdfghjklmnpqrst"  # for hexadecimal digits, which a spreadsheet could take for a number


class _Secret(Stored):
    secret: str = ""


class Pseudonyms:
    def __init__(self) -> None:
        file = site_folder() / "secret.json"
        make_folder(file.parent)
        with FileLock(file.with_suffix(".lock")):
            if not file.exists():
                _Secret(secret=secrets.token_hex(32)).save(file)
        self._secret = _Secret.load(file).secret.encode()

    def name(self, *facts: object) -> str:
        return "".join(LETTERS[byte % 16] for byte in self._digest(*facts)[:14])

    def patient(self, image: ImageInfo) -> str:
        return self.name("patient", _person(image))

    def split(self, image: ImageInfo) -> Split:
        return split_at(position_of(self._digest("split", _person(image))), TEST_SHARE)

    def _digest(self, *facts: object) -> bytes:
        return hmac.digest(self._secret, ascii(facts).encode(), "sha256")


def _person(image: ImageInfo) -> str:
    """The ID alone: taking two people for one is harmless, and taking one for two leaks across splits."""
    return (image.identity.patient_id or image.identity.name or image.patient).casefold()
