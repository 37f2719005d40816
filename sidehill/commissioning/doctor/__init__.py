"""Checks the host, the devices and the wiring, and gives the remedy for what is wrong."""
