"""DICOM peers on loopback: a real Orthanc, a link that breaks, and a sender."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from threading import Thread

import pytest
from pydicom import dcmread
from pynetdicom import AE

from msvcl_app.pacs.calling import echo
from msvcl_app.pacs.config import Network, Node
from msvcl_core.errors import UserError

LOOPBACK = "127.0.0.1"
ORTHANC = shutil.which("Orthanc", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
needs_orthanc = pytest.mark.skipif(not ORTHANC, reason="needs Orthanc")


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def answers(node, calling="MSVCL"):
    with suppress(UserError):
        echo(Network(ae_title=calling), node)
        return True
    return False


def push(node, files, calling="UNIT", source=LOOPBACK, **options):
    """Sends files as they are stored. The status of each, or None if the call was refused."""
    objects, entity = [dcmread(file) for file in files], AE(calling)
    for context in dict.fromkeys((each.SOPClassUID, each.file_meta.TransferSyntaxUID) for each in objects):
        entity.add_requested_context(*context)
    association = entity.associate(
        node.host, node.port, ae_title=node.ae_title, bind_address=(source, 0), **options
    )
    if not association.is_established:
        return None
    statuses = [association.send_c_store(each).get("Status") for each in objects]
    association.release()
    return statuses


class Orthanc:
    """Knows MSVCL at `callback_port`, and UNIT. It has no web server, and refuses other addresses."""

    def __init__(self, folder, **settings):
        self.node = Node(name="Archive", ae_title="ORTHANC", host=LOOPBACK, port=free_port())
        self.callback_port = free_port()
        folder.mkdir(exist_ok=True)
        self._config = folder / "orthanc.json"
        defaults = {
            "StorageDirectory": str(folder),
            "IndexDirectory": str(folder),
            "HttpServerEnabled": False,
            "SyncStorageArea": False,
            "DicomAet": "ORTHANC",
            "DicomPort": self.node.port,
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "DefaultEncoding": "Utf8",
            "DicomModalities": {
                "a": ["MSVCL", LOOPBACK, self.callback_port],
                "b": ["UNIT", LOOPBACK, free_port()],
            },
        }
        self._config.write_text(json.dumps(defaults | settings))

    def __enter__(self):
        quiet = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            "env": os.environ | {"TCP_NODELAY": "1"},
        }
        self._process = subprocess.Popen([ORTHANC, self._config], **quiet)
        try:
            until(lambda: answers(self.node), 30)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


@contextmanager
def breaking_link(node, after_bytes):
    """`node` behind a link that carries one call, and breaks once either direction has carried that much."""

    def carry(source, target):
        carried = 0
        with suppress(OSError):
            while (data := source.recv(4096)) and (carried := carried + len(data)) < after_bytes:
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def serve():
        with (
            suppress(OSError),
            server.accept()[0] as near,
            socket.create_connection((node.host, node.port)) as far,
        ):
            Thread(target=carry, args=(near, far), daemon=True).start()
            carry(far, near)

    with socket.create_server((LOOPBACK, 0)) as server:
        Thread(target=serve, daemon=True).start()
        yield node.model_copy(update={"port": server.getsockname()[1]})


@contextmanager
def serving(log):
    """`msvcl serve`, killed without warning at the end."""
    with (
        log.open("a") as stream,
        subprocess.Popen([sys.executable, "-m", "msvcl_app.cli", "serve"], stderr=stream) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
