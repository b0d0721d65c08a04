"""Serves a labelling page from this machine, until the verdict is settled."""
