"""Whether the data folder can hold the store."""

from pathlib import Path

import psutil

from msvcl_core.errors import UserError
from msvcl_core.home import home, private_home

# SQLite's write-ahead log needs memory that all users of the file share (sqlite.org/wal.html).
_NETWORK_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "9p"),
    *("afs", "beegfs", "ceph", "glusterfs", "gpfs", "lustre", "rclone", "s3fs", "sshfs"),
}


def usable_home() -> Path:
    """Made if need be. It is on this computer, and only this user can open it."""
    if _is_on_a_network(home().resolve()):
        raise UserError(
            f"{home()} is a network folder, where readings can be damaged. "
            "Move it to a disk of this computer, and set MSVCL_HOME to its new place."
        )
    return private_home()


def _is_on_a_network(folder: Path) -> bool:
    if folder.drive.startswith("\\\\"):  # Windows resolves a mapped drive to its share
        return True
    mounts = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    system = next((mounts[each] for each in (folder, *folder.parents) if each in mounts), "")
    return system.removeprefix("fuse.") in _NETWORK_SYSTEMS
