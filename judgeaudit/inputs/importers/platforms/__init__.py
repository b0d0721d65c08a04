"""Importers for tracing platforms, whose exports hold judges' scores and people's labels side by side."""
