"""Measures what the settings can only guess. Each step first drives, and then fits."""
