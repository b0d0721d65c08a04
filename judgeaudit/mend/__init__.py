"""From a judge to a better judge, with no new call: calibration, juries and routing."""
