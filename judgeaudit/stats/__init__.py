"""The statistics. Each function takes arrays and most return an `Estimate`; none knows of files, rubrics or printing.

These terms recur throughout. An item is one answer, or one case. A group is a set of items that are not independent,
such as several answers to one question. A stratum is a band of items, usually by the judge's score, within which labels
were drawn at random. A draw is one random reweighting of the items, and an interval is read from many draws. A
pseudo-item is a made-up item of the least favourable kind, added to the draws so that a small sample does not look
surer than it is. The module `envelope` explains the last two.
"""
