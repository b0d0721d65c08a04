"""From scores to decisions: comparisons, best of n, drift, monitoring and sample sizes."""
