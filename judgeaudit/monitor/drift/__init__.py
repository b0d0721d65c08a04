"""Did the judge change, or did the answers?"""
