"""From scores to decisions: comparisons, drift, best of n and sample sizes."""
