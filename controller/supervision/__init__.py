"""Modes, commands, the monitors and the responses to them."""
