"""Prepares routes for the step, which never imports this package."""
