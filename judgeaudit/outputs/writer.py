"""Writes every file in one step, and over nothing but an unedited output of its own kind."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.errors import InputError
from judgeaudit.outputs.input_paths import input_paths
from judgeaudit.outputs.seal import fill_seal, is_same_but_for_seal, seal_of
from judgeaudit.outputs.users_work import users_work, work_by_name
from judgeaudit.store.disk import FREE_SOME_SPACE, is_full_disk

_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_NOT_PLAIN_TEXT = (".gz", ".bz2", ".xz", ".zst", ".zip", ".parquet", ".xlsx", ".xls", ".docx", ".pdf")


class OutputKind(NamedTuple):
    name: str
    """The name is used in messages, as in "a report"."""
    recognises: Callable[[Path], bool]
    """This tells whether a file looks like an output of this kind, with no label in it."""
    sealed: bool = True
    """A seal shows whether the file was edited. For a kind with none, `recognises` alone decides."""


@dataclass(frozen=True)
class Destination:
    """A destination is a path that may be written to.

    Making one raises InputError otherwise, so make them all before any work is done.
    """

    path: Path
    kind: OutputKind | None
    """If the kind is None, no existing file is replaced."""
    inputs: Sequence[object] = ()
    """These are the command's own arguments, as they were given. No file behind one is ever replaced."""
    force: bool = False
    """With `force`, a file is replaced too if its kind can't be told, or whether it was edited."""
    _verdicts: dict[object, bool] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        with self._explaining_errors():
            if self.path.is_dir():
                raise InputError(f"{self.path}: this is a folder. Name a file.")
            if self._is_stream:
                return
            if not (self.path.parent.is_dir() and self._target.parent.is_dir()):
                raise InputError(f"{self.path}: this cannot be written, as there is no such folder. Check the path.")
            self._is_in_doubt()
            if not self._is_written_in_place:
                TemporaryFile(dir=self._target.parent, prefix=".draft-").close()

    def refuse_if_in_doubt(self) -> None:
        """Refuse now a file that could be judged only against the new output. Do this before paying for calls."""
        with self._explaining_errors():
            if self._is_in_doubt():
                raise self._doubt()

    def notes_if_not_written(self) -> list[str]:
        """Return what to tell the user when the command has nothing to write, and a file is there already."""
        if self._is_written_in_place or not self.path.exists():
            return []
        return [f"Nothing was written to {self.path}. The file there is from an earlier run."]

    def _is_in_doubt(self) -> bool:
        """Refuse a file that must be kept. Return True for one of our kind that has no seal to show it unedited."""
        if self._is_stream:
            return False
        stamp = None
        with suppress(FileNotFoundError):
            stat = self.path.stat()
            stamp = (stat.st_ino, stat.st_size, stat.st_mtime_ns)
        # Asked again before the file is replaced, since it may have been edited while the command ran.
        if stamp not in self._verdicts:
            self._verdicts.clear()
            self._verdicts[stamp] = self._check_what_is_there()
        return self._verdicts[stamp]

    def _check_what_is_there(self) -> bool:
        inputs = input_paths(self.inputs) if self.path.exists() else []
        if any(map(self.path.samefile, inputs)):
            raise self._never("is one of the inputs")
        if work := work_by_name(self._target):
            raise self._never(work)
        if not self.path.exists():
            return False
        if not os.access(self.path, os.W_OK):
            raise InputError(f"{self.path}: this file is read-only. Give another path.")
        if not self.path.stat().st_size:
            return False
        if self.kind and self.kind.recognises(self.path):
            seal = seal_of(self.path) if self.kind.sealed else "intact"
            if seal == "broken":
                self._refuse_edited()
            return seal == "absent" and not self.force
        if work := users_work(self.path):
            raise self._never(work)
        if any(_holds(folder, self.path) for folder in inputs if folder.is_dir()):
            raise self._never("is a part of one of the inputs")
        if self.kind is None:
            raise InputError(f"{self.path}: this is there already. Give another path.")
        if not self.force:
            raise self._unless_forced(f"does not look like {self.kind.name} that judgeaudit wrote")
        return False

    def _refuse_edited(self) -> None:
        edited = "has been edited since judgeaudit wrote it"
        if users_work(self.path):
            raise self._never(edited)
        if not self.force:
            raise self._unless_forced(edited)

    def _never(self, reason: str) -> InputError:
        return InputError(f"{self.path}: this {reason}, and is never overwritten. Give another path.")

    def _unless_forced(self, reason: str) -> InputError:
        return InputError(f"{self.path}: this {reason}. It is never overwritten unless you add {Option('force', True)}")

    def _doubt(self) -> InputError:
        return self._unless_forced("has been edited, or is from an earlier release whose files do not show edits")

    @property
    def _target(self) -> Path:
        return Path(os.path.realpath(self.path))

    @property
    def _is_stream(self) -> bool:
        """Return whether the path is a device or a pipe.

        Standard output counts even if it is a file, since the shell holds that open.
        """
        return str(self.path).startswith(_STREAMS) or (self.path.exists() and not self.path.is_file())

    @property
    def _is_written_in_place(self) -> bool:
        # Another program may hold an empty file open or mount it, as CI does with a step's summary.
        return self._is_stream or (self.path.exists() and not self.path.stat().st_size)

    @contextmanager
    def draft(self) -> Iterator[BinaryIO]:
        """Yield a file to write, which takes the path's place once it is complete, or when `together` ends.

        If writing fails, the old file stays whole.
        """
        with together() as drafts, self._explaining_errors():
            in_place = self._is_written_in_place
            folder = TemporaryDirectory(dir=None if in_place else self._target.parent, prefix=".draft-")
            draft = Path(drafts.cleanup.enter_context(folder), "draft")
            with draft.open("wb") as file:
                yield file
                file.flush()
                if self.kind and self.kind.sealed:
                    fill_seal(draft)
                os.fsync(file.fileno())
            drafts.complete.append(_Draft(self, draft, in_place))

    def write_text(self, text: str) -> None:
        with self.draft() as file:
            file.write(text.encode())

    def _check_against(self, draft: Path) -> None:
        with self._explaining_errors():
            if self._is_in_doubt() and not is_same_but_for_seal(self.path, draft):
                raise self._doubt()

    def _put_in_place(self, draft: Path, in_place: bool) -> None:
        with self._explaining_errors():
            if in_place:
                self._copy_in(draft)
                return
            if self._target.exists():
                shutil.copymode(self._target, draft)
            draft.replace(self._target)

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
            problem = f"{self.path}: this cannot be written ({error.strerror})"
            if not is_full_disk(error):
                raise InputError(f"{problem}. Check the path, and that its folder may be written to.") from None
            state = " The file that was there is intact." if self.path.is_file() and not self._is_stream else ""
            raise InputError(f"{problem}, as the disk is full.{state} {FREE_SOME_SPACE}") from None


def _holds(folder: Path, path: Path) -> bool:
    """Tell whether a file is in a folder, under this name or through a link."""
    return any(each.is_file() and each.samefile(path) for each in folder.rglob("*"))


def text_destination(
    out: str | os.PathLike[str], kind: OutputKind, inputs: Sequence[object], force: bool
) -> Destination:
    """Return the destination for plain text. It may have any name but one that promises another format."""
    path = Path(out)
    if path.suffix.lower() in _NOT_PLAIN_TEXT:
        Destination(path, kind, inputs, force=True)  # a user's work there is the graver thing to say
        raise InputError(
            f"{path}: {kind.name} is plain text, and cannot be written as {path.suffix}. Change the ending."
        )
    return Destination(path, kind, inputs, force)


def check_distinct(paths: Mapping[str, str | os.PathLike[str] | None]) -> None:
    """Refuse two options, given by name, that would write to one file."""
    given = [(name, Path(path)) for name, path in paths.items() if path is not None]
    for (one, path), (other, second) in combinations(given, 2):
        if is_one_file(path, second):
            raise InputError(f"{path}: {Option(one)} and {Option(other)} name the same file. Give each its own.")


def is_one_file(path: Path, other: Path) -> bool:
    """Tell whether two paths lead to one file, which need not exist yet."""
    with suppress(OSError):
        return path.samefile(other)
    return os.path.realpath(path) == os.path.realpath(other)


class _Draft(NamedTuple):
    to: Destination
    path: Path
    in_place: bool


class _Drafts(NamedTuple):
    complete: list[_Draft]
    cleanup: ExitStack


_drafts = ContextVar[_Drafts | None]("drafts", default=None)


@contextmanager
def together() -> Iterator[_Drafts]:
    """Hold back every file that is written within the block, so that a refusal or a full disk changes none."""
    if outer := _drafts.get():
        yield outer
        return
    with ExitStack() as cleanup:
        token = _drafts.set(drafts := _Drafts([], cleanup))
        try:
            yield drafts
        finally:
            _drafts.reset(token)
        for draft in drafts.complete:
            draft.to._check_against(draft.path)
        # Copying can still run out of room, and renaming can't, so the copies go first.
        for draft in sorted(drafts.complete, key=lambda each: not each.in_place):
            draft.to._put_in_place(draft.path, draft.in_place)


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
