import json
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import psutil
import pytest

from msvcl_app.pacs.config import load_network
from msvcl_app.settings import Settings, settings_file
from msvcl_app.store.store import Store, store_file
from msvcl_core.errors import UserError
from msvcl_core.sources import scan
from reading_room import write_exam

has_modes = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


@has_modes
def test_a_folder_that_others_could_open_is_closed_to_them(home):
    home.mkdir()
    home.chmod(0o755)
    Store().close()
    assert home.stat().st_mode & 0o777 == 0o700


@has_modes
def test_a_folder_that_is_shared_on_purpose_is_refused_and_left_alone(home):
    home.mkdir()
    home.chmod(0o1777)
    with pytest.raises(UserError, match="Other users can open"):
        Store()
    assert home.stat().st_mode & 0o7777 == 0o1777 and not list(home.iterdir())


def mount(monkeypatch, systems):
    mounts = [SimpleNamespace(mountpoint=str(place), fstype=system) for place, system in systems.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)


@pytest.mark.parametrize("system", ["nfs4", "cifs", "smbfs", "fuse.sshfs"])
def test_a_network_folder_is_refused_also_behind_a_link(home, tmp_path, monkeypatch, system):
    (tmp_path / "share" / "data").mkdir(parents=True)
    home.symlink_to(tmp_path / "share" / "data")
    mount(monkeypatch, {tmp_path: "ext4", tmp_path / "share": system})
    with pytest.raises(UserError, match=r"network folder.*MSVCL_HOME"):
        Store()
    assert not list(home.iterdir())


def test_a_local_disk_inside_a_network_folder_is_taken(home, tmp_path, monkeypatch):
    mount(monkeypatch, {tmp_path: "nfs", home: "ext4"})
    Store().close()
    assert store_file().exists()


def test_many_first_opens_at_once_all_succeed(tmp_path, monkeypatch):
    together = Barrier(6)

    def first_open(_):
        together.wait()
        with closing(Store()) as store:
            return store.received.studies_after(0)

    for attempt in range(10):
        monkeypatch.setenv("MSVCL_HOME", str(tmp_path / str(attempt)))
        with ThreadPoolExecutor(6) as threads:
            assert list(threads.map(first_open, range(6))) == [([], 0)] * 6


@pytest.mark.parametrize(
    "damage", [b"", b"\x80\x04\x95", b"\x80\x04K\x01.", b"\x80\x04\x8c\x02\xff\xfe.", "text"]
)
def test_a_damaged_listing_is_read_afresh(tmp_path, damage):
    folder = write_exam(tmp_path / "exam", ["LCC"])
    with closing(Store()) as store, closing(sqlite3.connect(store_file(), isolation_level=None)) as raw:
        list(store.headers.scan(folder))
        assert raw.execute("UPDATE listings SET headers = ?", (damage,)).rowcount == 1
        assert list(store.headers.scan(folder)) == list(scan([folder]))


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"path": 1}', b"\xff\xfe"])
def test_a_received_image_whose_row_is_damaged_is_read_from_its_file(tmp_path, damage):
    images = list(scan([write_exam(tmp_path / "exam", ["LCC"])]))
    with closing(Store()) as store, closing(sqlite3.connect(store_file(), isolation_level=None)) as raw:
        store.received.add(images)
        raw.execute("UPDATE received SET header = CAST(? AS TEXT)", (damage,))
        assert store.received.images_in(tmp_path / "exam") == images


@pytest.mark.parametrize(
    ("name", "load"), [("settings.json", lambda: Settings.load(settings_file())), ("pacs.json", load_network)]
)
def test_settings_and_nodes_of_the_first_release_open_whole(home, name, load):
    shutil.copytree(Path(__file__).parent / "from_0_1_0", home)
    written, opened = json.loads((home / name).read_bytes()), load().model_dump(mode="json")
    assert {key: opened[key] for key in written} == written
