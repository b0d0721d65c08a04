"""Ids from a trace's tags or metadata, where --column names one."""

from collections import Counter
from dataclasses import replace

from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import Origin
from judgeaudit.inputs.importers.platforms.log import PlatformLog


def with_own_ids(log: PlatformLog, origin: Origin) -> PlatformLog:
    """Steps keep the platform's ids."""
    if (key := origin.options.columns_of(origin.role).get("id")) is None:
        return log
    wholes = {span.id: span.fields for span in log.spans if not span.parent}
    if not wholes:
        raise InputError(f'{origin.name}: it holds no traces to take "{key}" from. Export them too, to the same file.')
    ids = dict(zip(wholes, origin.own_ids(list(wholes.values()), "trace") or wholes, strict=True))
    ((commonest, uses),) = Counter(ids.values()).most_common(1)
    if uses > 1:
        raise InputError(f'{origin.name}: {uses} traces have "{commonest[:60]}" as "{key}". Name a key that differs.')
    spans = [
        replace(each, id=ids.get(each.id, each.id), parent=ids.get(each.parent, each.parent)) for each in log.spans
    ]
    scores = [replace(each, target=ids.get(each.target, each.target)) for each in log.scores]
    return replace(log, spans=spans, scores=scores)
