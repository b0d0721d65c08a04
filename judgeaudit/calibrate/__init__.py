"""Makes a better judge from scores in hand, with no new call: calibration, juries and routing."""
