"""Simulated hardware: vehicle physics, emulated devices, scenarios and scoring."""
