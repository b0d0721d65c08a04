"""Turns a command's files and flags into scores and labels that fit together."""
