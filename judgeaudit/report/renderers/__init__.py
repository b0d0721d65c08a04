"""Lays a Document out, with a module for each medium. A renderer adds no words of its own."""
