"""The judgments that probes ask for: each changed answer, and its original afresh."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from judgeaudit.core.item import Item
from judgeaudit.core.probe import Change
from judgeaudit.judging.backends.mock import QUALITY
from judgeaudit.judging.plan import Plan
from judgeaudit.store.records import VariantRecord, digest


@dataclass(frozen=True)
class ProbePlan(Plan):
    kind = "probe"
    changes: Mapping[str, Sequence[Change]]
    """By the item's id."""

    @cached_property
    def _versions(self) -> dict[str, dict[str, Item]]:
        versions: dict[str, dict[str, Item]] = {}
        for item in self.items.values():
            for change in self.changes[item.id]:
                original, changed = _names(change)
                versions.setdefault(item.id, {})[original] = item.model_copy(update=change.original)
                versions[item.id][changed] = self._changed(item, change)
        return versions

    def _changed(self, item: Item, change: Change) -> Item:
        changed = item.model_copy(update=change.changed)
        if change.variant.expect == "fail" and self.setup.provider == "mock":
            # The mock reads no answers, so it is told. A pair's quality is A's chance against B.
            return changed.model_copy(update={"fields": {QUALITY: int("output_b" in change.changed)}})
        return changed

    def versions(self, item: Item) -> Mapping[str, Item]:
        return self._versions.get(item.id, {})

    def variants(self) -> Iterator[VariantRecord]:
        for item_id in self.items:
            for change in self.changes[item_id]:
                original, changed = _names(change)
                yield VariantRecord(
                    item=item_id,
                    probe=change.variant.probe,
                    dose=change.variant.dose,
                    expect=change.variant.expect,
                    original=original,
                    changed=changed,
                    texts=dict(change.changed),
                )


def _names(change: Change) -> tuple[str, str]:
    """Named by their texts, so that every probe shares one fresh judgment of the original."""
    return f"original {digest(dict(change.original))[:12]}", f"changed {digest(dict(change.changed))[:12]}"
