"""How many cases and labels does a question take?"""
