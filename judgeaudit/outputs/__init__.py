"""Writes files and pages safely: users' text stays text, and nothing is half written."""
