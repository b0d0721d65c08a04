"""Builds the Document of each kind of result. Every word of a report is written here, or comes with the result."""
