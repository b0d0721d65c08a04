"""The evidence that every command works from: scores, labels, items and each judge's history.

A label goes from its file to a check through these modules, in this order:

1. `build.py` opens a command's files, and calls on the next three.
2. `label_files.py` reads the label, and finds its origin: whether it was blind, and of which question and answer.
3. `labels.py` holds the labels together with their origins.
4. `label_draws.py` finds how the labelled answers were drawn, which picks one of the designs in `designs.py`.
5. `evidence.py` joins the labels with the scores and the items, and hands them out only for a stated purpose.
6. `eligibility.py` decides whether the label may serve that purpose, given the judge's history in `history.py`.
7. `panel.py` sets it beside one judge's score in a `Panel`, which gives it to checks with its design's weight.

`score_files.py` reads the scores, and `periods/` cuts the evidence into periods for a monitor.
"""
