"""Readers that turn files, dicts and data frames into the values of `core`."""
