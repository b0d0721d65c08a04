"""Writes every file in one step, and over nothing but an earlier output of its own kind."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.errors import InputError
from judgeaudit.outputs.users_work import users_work

_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


class OutputKind(NamedTuple):
    name: str
    """The name is used in messages, as in "a report"."""
    recognises: Callable[[Path], bool]
    """This tells whether a file is an earlier output of this kind, with none of a person's work added to it."""


@dataclass(frozen=True)
class Destination:
    """A destination is a path that may be written to.

    Making one raises InputError otherwise, so make them all before any is written.
    """

    path: Path
    kind: OutputKind | None
    """If the kind is None, no existing file is replaced."""
    inputs: Sequence[object] = ()
    """These are the command's own sources, as they were given. They are never replaced."""
    force: bool = False
    """With `force`, a file whose kind can't be told is replaced too."""

    def __post_init__(self) -> None:
        with self._explaining_errors():
            if self.path.is_dir():
                raise InputError(f"{self.path}: this is a folder. Name a file.")
            if not self.path.parent.is_dir():
                raise InputError(f"{self.path}: this cannot be written, as there is no such folder. Check the path.")
            if self.path.is_file() and not self._is_stream:
                self._check_what_is_there()

    def _check_what_is_there(self) -> None:
        paths = [Path(each) for each in self.inputs if isinstance(each, str | os.PathLike) and os.path.isfile(each)]  # noqa: PTH113 (never raises)
        if any(map(self.path.samefile, paths)):
            raise InputError(f"{self.path}: this is one of the inputs, and is never overwritten. Give another path.")
        if not os.access(self.path, os.W_OK):
            raise InputError(f"{self.path}: this file is read-only. Give another path.")
        if not self.path.stat().st_size or (self.kind and self.kind.recognises(self.path)):
            return
        if work := users_work(self.path):
            raise InputError(f"{self.path}: this {work}, and is never overwritten. Give another path.")
        if self.kind is None:
            raise InputError(f"{self.path}: this is there already. Give another path.")
        if not self.force:
            raise InputError(
                f"{self.path}: this does not look like {self.kind.name} that judgeaudit wrote. "
                f"It is never overwritten unless you add {Option('force', True)}"
            )

    @property
    def _is_stream(self) -> bool:
        """Return whether the path is a device or a pipe.

        Standard output counts even if it is a file, since the shell holds that open.
        """
        return str(self.path).startswith(_STREAMS) or (self.path.exists() and not self.path.is_file())

    @contextmanager
    def draft(self) -> Iterator[BinaryIO]:
        """Yield a file to write, which takes the path's place once it is complete.

        If writing fails, the old file stays whole.
        """
        # Another program may hold an empty file open or mount it, as CI does with a step's summary.
        in_place = self._is_stream or (self.path.exists() and not self.path.stat().st_size)
        target = self.path.resolve()
        with (
            self._explaining_errors(),
            TemporaryDirectory(dir=None if in_place else target.parent, prefix=".draft-") as folder,
        ):
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if in_place:
                self._copy_in(draft)
                return
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)

    def write_text(self, text: str) -> None:
        with self.draft() as file:
            file.write(text.encode())

    def _copy_in(self, draft: Path) -> None:
        try:
            with draft.open("rb") as source, self.path.open("ab") as file:
                shutil.copyfileobj(source, file)
        except BaseException:
            if not self._is_stream:
                os.truncate(self.path, 0)
            raise

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.path}: this cannot be written ({error.strerror}). Check the path, and the space on the disk."
            ) from None


@contextmanager
def all_or_none() -> Iterator[Callable[[Path], AbstractContextManager[BinaryIO]]]:
    """Yield a function that opens new files which are of use only together. If one fails, the others are removed."""
    written: list[Path] = []

    @contextmanager
    def new_file(path: Path) -> Iterator[BinaryIO]:
        with Destination(path, kind=None).draft() as file:
            yield file
        written.append(path)

    try:
        yield new_file
    except BaseException:
        for path in written:
            path.unlink(missing_ok=True)
        raise
