"""Reads cells that are more than plain text: conversations, traces, passages and images."""
