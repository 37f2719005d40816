"""Emulators that the real drivers talk to, register by register and byte by byte."""
