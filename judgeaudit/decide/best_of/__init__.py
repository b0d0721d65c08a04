"""How much does the judge's pick of n attempts really gain?"""
