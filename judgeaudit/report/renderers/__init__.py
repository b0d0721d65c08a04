"""A file for each medium. A renderer lays out the words of a Document, and adds none."""
