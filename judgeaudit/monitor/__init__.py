"""Watches a judge over time, and says what moved: its agreement with people, its score, its failures or the answers."""
