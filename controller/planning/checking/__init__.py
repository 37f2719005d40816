"""Finds where the vehicle cannot, or should not, drive a route."""
