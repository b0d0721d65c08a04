"""From a judge to a better judge: calibration, juries and routing, which make no call, and in `tune/` the wording."""
