"""The site's models: adding one, packing one into a file, and choosing the one in use."""

import hashlib
import json
import re
import shutil
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from msvcl_app.durable import make_folder, write_durably
from msvcl_core.analysis.manifest import CARD_FILE, MANIFEST_FILE, Manifest, read_manifest
from msvcl_core.analysis.sharing import data_set_numbers, shareable
from msvcl_core.errors import UserError
from msvcl_core.files import explaining_zip_errors
from msvcl_core.home import ACTIVATIONS_FORMAT, STARTER, activations, activations_file, models_folder
from msvcl_resources import STARTER_MODEL

SUFFIX = ".msvcl-model"
MAX_BYTES = 4 << 30
_WEIGHTS = re.compile(r"[\w-]+\.safetensors", re.ASCII)


def installed() -> list[Path]:
    """The starter model, then the others in the order in which they came."""
    added = (folder for folder in models_folder().glob("[!.]*") if folder.is_dir())
    return [STARTER_MODEL, *sorted(added, key=lambda folder: folder.stat().st_mtime_ns)]


def verified(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    if not manifest.checksums or not all(map(_WEIGHTS.fullmatch, manifest.checksums)):
        raise UserError(f"{folder / MANIFEST_FILE} does not list the model's weights. Copy the model again.")
    for name, expected in manifest.checksums.items():
        file = folder / name
        if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != expected:
            raise UserError(f"{file} is missing or damaged: its checksum differs. Copy the model again.")
    return manifest


def add(source: Path) -> Path:
    """Copies a model's folder, or unpacks its file, into the library. It is not activated."""
    make_folder(models_folder())
    with TemporaryDirectory(prefix=".", dir=models_folder()) as temporary:
        draft = Path(temporary) / "model"
        draft.mkdir()
        if source.is_dir():
            for file in _files(source):
                shutil.copyfile(file, draft / file.name)
        try:
            if not source.is_dir():
                _unpack(source, draft)
            manifest = verified(draft)
        except UserError as error:
            raise UserError(f"{source} is refused. {error}".replace(str(draft / "_")[:-1], "Its ")) from error
        if known := _known_as(manifest, source):
            return known
        # A version is text from outside, so it is no folder's name.
        place = models_folder() / hashlib.sha256(manifest.version.encode()).hexdigest()[:16]
        shutil.rmtree(place, ignore_errors=True)  # a damaged copy
        return draft.rename(place)


def pack(folder: Path, file: Path) -> None:
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        rewritten = _without_folder_names(folder)
        for member in _files(folder):
            archive.writestr(member.name, rewritten.get(member.name) or member.read_bytes())
    write_durably(file, packed.getbuffer())


def activate(folder: Path) -> None:
    if (before := activations())[-1] != folder:
        verified(folder)
        _record([*before, folder])


def previous() -> Path | None:
    before = activations()
    return before[-2] if len(before) > 1 else None


def roll_back() -> Path:
    folder = previous()
    if folder is None:
        raise UserError("No other model has been active, so there is none to go back to.")
    verified(folder)
    _record(activations()[:-1])
    return folder


def _record(folders: list[Path]) -> None:
    names = [STARTER if folder == STARTER_MODEL else folder.name for folder in folders[1:]]
    write_durably(activations_file(), json.dumps({"format": ACTIVATIONS_FORMAT, "models": names}).encode())


def _files(folder: Path) -> list[Path]:
    names = [MANIFEST_FILE, CARD_FILE, *verified(folder).checksums]
    return [folder / name for name in names if (folder / name).is_file()]


def _without_folder_names(folder: Path) -> dict[str, str]:
    """Models that 0.1.0 trained name their data's folders, in the description and in the card's tables."""
    evaluation = verified(folder).metrics.get("evaluation")
    if not evaluation:
        return {}
    description = json.loads((folder / MANIFEST_FILE).read_bytes())
    description["metrics"]["evaluation"] = shareable(evaluation)
    card = (folder / CARD_FILE).read_text("utf-8", errors="replace") if (folder / CARD_FILE).is_file() else ""
    for name, number in data_set_numbers(evaluation).items():
        escaped = "".join(rf"\\?{re.escape(letter)}" for letter in " ".join(name.split()))  # for Markdown
        card = re.sub(rf"(?m)^\| {escaped} \|", f"| {number} |", card)
    return {MANIFEST_FILE: json.dumps(description, indent=1), CARD_FILE: card}


def _unpack(file: Path, folder: Path) -> None:
    with explaining_zip_errors(), ZipFile(file) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename in (MANIFEST_FILE, CARD_FILE) or _WEIGHTS.fullmatch(member.filename)
        ]
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise UserError(f"It unpacks to more than {MAX_BYTES >> 30} GiB, which no model needs.")
        archive.extractall(folder, members)


def _known_as(manifest: Manifest, source: Path) -> Path | None:
    """Results are stored by version, so a version must never stand for two models."""
    for folder in installed():
        known = None
        with suppress(UserError):
            known = verified(folder) if read_manifest(folder).version == manifest.version else None
        if known and _behaviour(known) != _behaviour(manifest):
            raise UserError(f"{source} is refused. A different model here has its version, {known.version}.")
        if known:
            return folder
    return None


def _behaviour(manifest: Manifest) -> object:
    return manifest.checksums, manifest.calibration, manifest.threshold
