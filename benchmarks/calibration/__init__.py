"""What calibration gains, and whether its claims hold."""
