"""Every error that judgeaudit raises on purpose, and the exit codes.

JudgeAuditError
├── InputError      bad input or usage; the command exits 2
│   └── OffScale    a label that its scale does not have
└── RunStopped      scoring ended early; the command exits 1, and resumes when run again
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any


class ExitCode(IntEnum):
    DONE = 0
    STOPPED = 1
    BAD_INPUT = 2
    GATE_FAILED = 3
    GATE_UNDECIDED = 4


class JudgeAuditError(Exception):
    """The base of every error that judgeaudit raises on purpose. Its message names the place, cause and remedy."""

    exit_code = ExitCode.STOPPED


class InputError(JudgeAuditError):
    """A file, value or option cannot be used as it is."""

    exit_code = ExitCode.BAD_INPUT


class OffScale(InputError):
    """A label is not on its scale. Callers add where it stood."""


class RunStopped(JudgeAuditError):
    """Scoring could not go on. What was already scored is in the run file."""

    grades: Sequence[Any] = ()
    """From a loaded judge, each item's `Grade` as far as it got, so that no reply is lost."""
