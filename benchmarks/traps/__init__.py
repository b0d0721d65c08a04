"""Simulations of ordinary data that could earn a wrong pass, each beside an honest control."""
