"""Tells a full or unwritable disk from a damaged file, and says which it is."""

import errno
import sqlite3
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FAILED_WRITES = (
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_TRUNCATE,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_GETTEMPPATH,
)
_NO_ACCESS = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
_PRIMARY_CODE = 0xFF

FREE_SOME_SPACE = "Free some space, and run the same command."


def is_full_disk(error: BaseException) -> bool:
    """Tell whether there was no room to write. A spent quota and a limit on a file's size count too."""
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL


def disk_fault(path: Path, error: BaseException) -> str | None:
    """Return the message for an error that is the disk's and not the run file's, or None for any other.

    SQLite undoes a write that fails, so the file is whole after each of these.
    """
    code = getattr(error, "sqlite_errorcode", 0)
    if is_full_disk(error):
        cause = "the disk is full"
    elif code in _FAILED_WRITES or (code & _PRIMARY_CODE in _NO_ACCESS and path.is_file()):
        cause = "the disk is full, or cannot be written to"
    else:
        return None
    has_content = path.is_file() and path.stat().st_size
    state = "The run file is intact, with all that was stored in it." if has_content else "No run file was made."
    return (
        f"{path}: {cause} ({getattr(error, 'strerror', None) or error}). {state} "
        "Make sure that its folder and the temporary folder (TMPDIR) have room and may be written to, "
        "and run the same command."
    )
