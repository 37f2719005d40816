"""From a box of parts to a first drive: checks, calibration, manoeuvres and teaching."""
