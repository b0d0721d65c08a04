"""From the log-probabilities of a reply's tokens to the judge's probability for each level."""
