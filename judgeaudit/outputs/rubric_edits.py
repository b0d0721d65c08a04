"""Makes tuning's changes in the text of a user's rubric, and keeps its comments, order, quoting and anchors.

It works on YAML's nodes, in which every value is still the text that was typed. So it does not matter that ruamel.yaml
and our reader would make different things of `yes` or `010`.
"""

import io
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.anchor import Anchor
from ruamel.yaml.error import CommentMark, ReusedAnchorWarning
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.tokens import CommentToken

from judgeaudit.core.rubric import Rubric

_TAG = "tag:yaml.org,2002:"
_MERGE = "<<"
_PLAIN = re.compile(r"(?!(?i:null|yes|no|on|off|y|n)$)[^\W\d_][\w ,.?!'()/-]*(?<! )")
_NOT_FOR_A_BLOCK = re.compile(r"[^\S \n]|[\x00-\x09\x0b-\x1f\x7f-\x9f\ufeff\ufffe\uffff]|\A\s|\s\n|\n\s*#| \Z")


def edited_rubric(text: str, before: Rubric, after: Rubric, folder: Path, new_folder: Path) -> str:
    """Return `text`, which reads as `before` in `folder`, changed so that it reads as `after` in `new_folder`."""
    yaml = YAML()
    yaml.width = sys.maxsize
    with warnings.catch_warnings(action="ignore", category=ReusedAnchorWarning):
        root = yaml.compose(text)
    criteria = _value(root, "criteria")
    if not isinstance(criteria, SequenceNode):
        raise ValueError("the rubric has no list of criteria")
    _keep_layout(yaml, text, root, criteria)
    owners = [*zip(criteria.value, before.criteria, after.criteria, strict=True), (root, before, after)]
    _move_templates([node for node, _, _ in owners], folder, new_folder)
    # All are worked out first, since a criterion may take its keys from another that is about to change.
    changes = [dict(_changes(*owner)) for owner in owners]
    keys = dict.fromkeys(key for own in changes for key in own)
    wanted = [
        (node, {key: own.get(key) or _value(node, key) for key in keys})
        for (node, _, _), own in zip(owners, changes, strict=True)
    ]
    for node, values in wanted:
        for key, value in values.items():
            if _value(node, key) is not value:
                _set(node, key, value or _node(None))
    written = io.StringIO()
    yaml.serialize(root, written)
    return written.getvalue()


def _keep_layout(yaml: YAML, text: str, root: Node, criteria: SequenceNode) -> None:
    """Keep the indentation of the list of criteria, the anchors' names and an opening `---`."""
    if not criteria.flow_style:
        dash = criteria.start_mark.column
        first_key = criteria.value[0].value[0][0].start_mark.column
        if dash + 2 <= first_key <= dash + 8:
            yaml.indent(mapping=max(2, dash), sequence=first_key, offset=dash)
    yaml.explicit_start = bool(re.search(r"^---(\s|$)", text, re.MULTILINE))
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node.anchor, Anchor):
            continue
        if node.anchor:
            name, node.anchor = node.anchor, Anchor()
            node.anchor.value, node.anchor.always_dump = name, True
        waiting += _children(node)


def _children(node: Node) -> list[Node]:
    if isinstance(node, MappingNode):
        return [each for pair in node.value for each in pair]
    return list(node.value) if isinstance(node, SequenceNode) else []


def _value(mapping: Node, key: str) -> Node | None:
    """Return a key's value, which the mapping may take from another that it merges."""
    own = {name.value: value for name, value in mapping.value}
    if key not in own and isinstance(own.get(_MERGE), MappingNode):
        return _value(own[_MERGE], key)
    return own.get(key)


def _move_templates(owners: list[Node], folder: Path, new_folder: Path) -> None:
    """Rewrite each template's relative path, so that it leads to the same file from the new folder."""
    if folder.resolve() == new_folder.resolve():
        return
    for node in filter(None, {_value(owner, "template") for owner in owners}):
        if not Path(node.value).is_absolute() and os.path.isfile(file := folder / node.value):  # noqa: PTH113 (never raises)
            node.value = Path(os.path.relpath(file.parent.resolve(), new_folder.resolve()), file.name).as_posix()


def _changes(node: Node, before: BaseModel, after: BaseModel) -> Iterator[tuple[str, Node]]:
    """Yield the new value of each key that differs. A list that has only grown keeps the entries that it had."""
    old, new = (each.model_dump(mode="json", exclude={"criteria"}) for each in (before, after))
    brief = after.model_dump(mode="json", exclude={"criteria"}, exclude_defaults=True)
    for key in (key for key in new if new[key] != old[key]):
        value, earlier = brief.get(key, new[key]), _value(node, key)
        if isinstance(earlier, SequenceNode) and old[key] and new[key][: len(old[key])] == old[key]:
            added = [_node(each) for each in value[len(old[key]) :]]
            longer = SequenceNode(earlier.tag, [*earlier.value, *added], flow_style=earlier.flow_style)
            longer.comment = earlier.comment
            yield key, longer
        else:
            yield key, _node(value)


def _node(value: Any) -> Node:
    if isinstance(value, dict):
        return MappingNode(f"{_TAG}map", [(_node(key), _node(each)) for key, each in value.items()])
    if isinstance(value, list):
        return SequenceNode(f"{_TAG}seq", [_node(each) for each in value])
    if value is None or isinstance(value, bool):
        return ScalarNode(_TAG + ("null" if value is None else "bool"), "null" if value is None else str(value).lower())
    text = str(value)
    is_block = "\n" in text and not _NOT_FOR_A_BLOCK.search(text)
    return ScalarNode(f"{_TAG}str", text, style="|" if is_block else None if _PLAIN.fullmatch(text) else '"')


def _set(mapping: MappingNode, key: str, value: Node) -> None:
    """Give a key a value, in its place or else at the end. The comments that followed that place still follow it."""
    place = next((n for n, (name, _) in enumerate(mapping.value) if name.value == key), None)
    last = _last_part(mapping if place is None else mapping.value[place][1])
    if place is None:
        mapping.value.append((_node(key), value))
    else:
        mapping.value[place] = (mapping.value[place][0], value)
    if mapping.flow_style or value.start_mark or not (last.comment and last.comment[0]):
        return
    # ruamel.yaml holds the comment that ends a line and the whole lines below it as one, on the value before them.
    comment, new_last = last.comment[0], _last_part(value)
    own_line, below = ("", comment.value) if _is_block(last) else comment.value.split("\n", 1)
    if new_last is last:
        return
    if own_line and last.start_mark and place is not None and not isinstance(value, SequenceNode):
        below = f"{' ' * mapping.value[place][0].start_mark.column}{own_line}\n{below}"
    comment.value = f"{own_line}\n"
    if not own_line:
        last.comment[0] = None
    if below:
        new_last.comment = [CommentToken(below if _is_block(new_last) else f"\n{below}", CommentMark(0)), None]


def _last_part(node: Node) -> Node:
    """Return the value with which a node ends, to which the comments below it belong."""
    while (children := _children(node)) and not getattr(node, "flow_style", False):
        node = children[-1]
    return node


def _is_block(node: Node) -> bool:
    return getattr(node, "style", None) in ("|", ">")
