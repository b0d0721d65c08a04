"""Checks measure, rules read what was measured, and the verdict weighs what the rules found."""
