"""What the texts alone can show: leakage and perplexity."""
