"""Tells a file's format from its name."""

from pathlib import Path

_PARQUET_ENDINGS = (".parquet", ".pq", ".parq", ".parquet.gzip", ".parquet.gz")
"""The last two are common names for a Parquet file that is compressed within."""


def format_of(path: Path) -> str:
    """Return the suffix that names a file's format, in lower case: ".csv" for both a.CSV and a.csv.gz."""
    if path.name.lower().endswith(_PARQUET_ENDINGS):
        return ".parquet"
    return unpacked_name(path).suffix.lower()


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz" and not path.name.lower().endswith(_PARQUET_ENDINGS)


def unpacked_name(path: Path) -> Path:
    """Return the path without any ".gz" at its end."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
