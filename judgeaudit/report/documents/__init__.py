"""A file for each kind of result. Every word of a report is written here, or comes with the result."""
