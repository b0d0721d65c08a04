"""A result becomes one Document in `documents/`, which `renderers/` lay out. Nothing here computes a statistic."""
