"""Audits a judge: checks measure, rules say what the measurements mean, and the verdict weighs the rules' findings."""
