"""Says whether a candidate system is better than the baseline, and what picking the best of n attempts gains."""
