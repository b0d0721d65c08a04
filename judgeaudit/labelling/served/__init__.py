"""Labelling from a local server, until the verdict is settled."""
