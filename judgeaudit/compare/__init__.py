"""Is the candidate really better than the baseline?"""
