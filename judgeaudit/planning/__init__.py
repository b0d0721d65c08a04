"""Answers the questions that need no scores: how sure a pass rate is, and how many cases or labels a study takes."""
