"""Each check measures one thing about a judge, and leaves what it means for the verdict to the rules.

`audit/measurements.py` lists the checks on one criterion, and says how to add one. `audit/auditing.py` runs those that
look across criteria, judges or versions.
"""
