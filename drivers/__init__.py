"""Sensors, from bytes to stamped samples."""
