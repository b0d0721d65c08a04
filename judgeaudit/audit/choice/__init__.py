"""The decision that an audit leads to: which judge to use, whether it beats the next, and what to do now."""
