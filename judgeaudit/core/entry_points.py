"""Finds the backends and importers that installed packages declare, judgeaudit's own among them."""

import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import EntryPoint, distributions
from typing import Literal

from judgeaudit.core.redaction import describe_error
from judgeaudit.errors import InputError

Kind = Literal["backend", "importer"]

PLUGIN_ERRORS = (Exception, SystemExit, BaseExceptionGroup)
"""What is caught from a plugin's code. Ctrl-C is not among them."""


class PluginError(InputError):
    """An installed plugin cannot be used. The message names the plugin, its package and the cause."""


@dataclass(frozen=True)
class Plugin:
    """One entry point. Its code is not imported until `load` is called."""

    kind: Kind
    entry_point: EntryPoint
    package: str
    version: str

    @property
    def name(self) -> str:
        return self.entry_point.name

    @property
    def is_built_in(self) -> bool:
        return self.package == "judgeaudit"

    def load(self) -> object:
        try:
            return self.entry_point.load()
        except PLUGIN_ERRORS as error:
            raise self.broken(f"cannot be imported ({describe_error(error)})") from None

    def broken(self, cause: str) -> PluginError:
        """Return the error for a fault in this plugin. `cause` continues a sentence whose subject is the plugin."""
        remedy = "Reinstall judgeaudit" if self.is_built_in else f"Update or uninstall {self.package}"
        return PluginError(f"The {self} {cause}. {remedy}.")

    def require_unique_name(self) -> None:
        """Raise PluginError if another plugin has the same name, since the order of installs would choose one."""
        namesakes = [each for each in installed(self.kind) if each.name == self.name]
        if len(namesakes) > 1:
            packages = " and ".join(f"{each.package} {each.version}" for each in namesakes)
            removable = " or ".join(dict.fromkeys(each.package for each in namesakes if not each.is_built_in))
            raise PluginError(
                f'The {self.kind} name "{self.name}" is declared more than once, by the packages {packages}. '
                f"Uninstall {removable}, or give its {self.kind} another name."
            )

    def __str__(self) -> str:
        return f'{self.kind} "{self.name}" of the package {self.package} {self.version}'


def installed(kind: Kind) -> tuple[Plugin, ...]:
    """Return the plugins of one kind, sorted by name and package."""
    return _scan(kind, tuple(sys.path))


def require_built_ins(kind: Kind) -> None:
    """Raise PluginError if the installed judgeaudit declares no plugins of this kind."""
    if not any(each.is_built_in for each in installed(kind)):
        raise PluginError(
            f"judgeaudit's own {kind}s are not registered, because it is not installed or its install is out of date. "
            "Reinstall it: in a clone, run `pip install -e .`."
        )


@lru_cache(maxsize=4)
def _scan(kind: Kind, search_path: tuple[str, ...]) -> tuple[Plugin, ...]:
    group = f"judgeaudit.{kind}s"
    by_package: dict[str, list[Plugin]] = {}
    for found in distributions(path=list(search_path)):
        # Parsing every package's metadata, as `entry_points()` may, takes several times as long.
        if group in (found.read_text("entry_points.txt") or ""):
            package = re.sub(r"[-_.]+", "-", found.name or "unnamed").lower()
            plugins = [Plugin(kind, each, package, found.version) for each in found.entry_points.select(group=group)]
            by_package.setdefault(package, plugins)  # as with imports, the first copy on the path hides the others
    every = (plugin for plugins in by_package.values() for plugin in plugins)
    return tuple(sorted(every, key=lambda plugin: (plugin.name, plugin.package)))
