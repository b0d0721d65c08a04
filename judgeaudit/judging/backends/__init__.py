"""The judges that `PROVIDER:MODEL` can name. Each provider is an entry point in the group `judgeaudit.backends`."""

import inspect

from judgeaudit.advice import Option
from judgeaudit.core.entry_points import Plugin, installed, require_built_ins
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.judge import DERIVED_PROVIDER
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.base import Backend, Options
from judgeaudit.judging.backends.client import ClientBackend, ModelClient
from judgeaudit.options.functions import FunctionName


def backend_for(spec: str, options: Options) -> Backend:
    """Build the backend that a judge such as "openai:gpt-5" names. No other provider's code is imported."""
    if isinstance(spec, FunctionName):
        from judgeaudit.judging.backends.function import Function

        return Function(spec, options)
    provider, _, model = replace_lone_surrogates(spec.strip()).partition(":")
    backend = _build(_plugin_named(provider), model.strip(), options)
    backend.check_params()
    return backend


def _plugin_named(provider: str) -> Plugin:
    # Without this check, a plugin called "openai" would have no rival.
    require_built_ins("backend")
    plugins = {each.name: each for each in installed("backend")}
    if provider not in plugins:
        raise InputError(
            f'{Option("judge")}: "{provider[:20]}" is not a provider. Start with one of {", ".join(plugins)}, '
            "as in openai:MODEL, or install the plugin that provides it."
        )
    plugin = plugins[provider]
    plugin.require_unique_name()
    if provider == DERIVED_PROVIDER:
        raise plugin.broken("has a name that is reserved for calibrated judges")
    return plugin


def _build(plugin: Plugin, model: str, options: Options) -> Backend:
    loaded = plugin.load()
    if isinstance(loaded, type) and issubclass(loaded, ModelClient):
        if inspect.isabstract(loaded) or not _is_async(loaded.complete):
            raise plugin.broken("lacks the method `async def complete(self, request)`")
        return ClientBackend(plugin, loaded, model, options)
    # A Backend writes its own attempts, with nothing to check them, so other packages cannot supply one.
    if plugin.is_built_in and isinstance(loaded, type) and issubclass(loaded, Backend):
        return loaded(model, options)
    raise plugin.broken(f"points to {plugin.entry_point.value}, which is no subclass of judgeaudit.plugins.ModelClient")


def _is_async(method: object) -> bool:
    return callable(method) and any(map(inspect.iscoroutinefunction, (method, inspect.unwrap(method))))
