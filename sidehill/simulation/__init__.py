"""Hosts that run the step against a simulated vehicle."""
