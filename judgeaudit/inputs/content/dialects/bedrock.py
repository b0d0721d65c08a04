"""Reads the content blocks of Amazon Bedrock's Converse API. A block's one key is its type."""

from typing import Any

from judgeaudit.inputs.content.dialects.common import NOTHING, Part, attachment, call, document, result, text, thought
from judgeaudit.inputs.content.parts import as_json_text

_TEXT_FORMATS = ("txt", "md", "csv", "html")


def part(given: Part) -> Part | None:
    match given:
        case {"toolUse": {"name": name, **use}}:
            return call(use.get("toolUseId"), name, use.get("input"))
        case {"toolResult": {"content": content, **rest}}:
            return result(rest.get("toolUseId"), None, _blocks(content), rest.get("status") == "error")
        case {"reasoningContent": {"reasoningText": {"text": words}}}:
            return thought(words)
        case {"reasoningContent": {"redactedContent": _}}:
            return thought(None)
        case {"citationsContent": dict(cited)}:
            return text(_words(cited.get("content"))) | {"citations": cited.get("citations")}
        case {"guardContent": {"text": {"text": words}}}:
            return text(words)
        case {"guardContent": dict(guarded)}:
            return part(guarded)
        case {"searchResult": dict(found)}:
            return found | {"type": "search_result", "content": _blocks(found.get("content"))}
        case {"toolAddition": {"tool": tool}}:
            return {"type": "tool_addition", "tool": tool}
        case {"toolRemoval": {"tool": tool}}:
            return {"type": "tool_removal", "tool": tool}
        case {"cachePoint": _}:
            return NOTHING
    return _file(given)


def _file(given: Part) -> Part | None:
    match given:
        case {"image": {"source": dict(source), **image}}:
            return attachment(f"image/{image.get('format')}", data=source.get("bytes"))
        case {"document": {"source": {"text": str(words)}, **about}}:
            return document(words, about.get("name"), about.get("context"))
        case {"document": {"source": {"content": list(content)}, **about}}:
            return document(_words(content), about.get("name"), about.get("context"))
        case {"document": {"source": dict(source), **about}}:
            kind = "text" if about.get("format") in _TEXT_FORMATS else "application"
            return attachment(kind, data=source.get("bytes"), name=about.get("name")) | {
                "context": about.get("context")
            }
        case {"video": dict()} | {"audio": dict()}:
            return attachment("video" if "video" in given else "audio")
    return None


def _blocks(content: Any) -> Any:
    """Read the blocks inside another, where data is a block too."""
    return list(map(_inner_block, content)) if isinstance(content, list) else content


def _inner_block(block: Any) -> Any:
    match block:
        case {"text": value} | {"json": value}:
            return text(as_json_text(value))
        case dict():
            return part(block) or block
    return block


def _words(content: Any) -> str:
    blocks = content if isinstance(content, list) else [content or ""]
    return "\n".join(as_json_text(each.get("text", each) if isinstance(each, dict) else each) for each in blocks)
