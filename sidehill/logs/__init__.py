"""Recorded runs, and the host that plays them through the step."""
