"""All that a plugin imports. These names are stable, and docs/plugins.md shows how to use them."""

from judgeaudit.core.content import Image
from judgeaudit.errors import InputError, RunStopped
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.importers.third_party import HumanLabel, Imported, JudgeScore
from judgeaudit.judging.backends.base import TryAgain
from judgeaudit.judging.backends.client import ModelClient, Reply, Request
from judgeaudit.judging.backends.token_source import AccessRefused

__all__ = [
    "AccessRefused",
    "ExportFile",
    "HumanLabel",
    "Image",
    "Imported",
    "InputError",
    "JudgeScore",
    "ModelClient",
    "Reply",
    "Request",
    "RunStopped",
    "TryAgain",
]
