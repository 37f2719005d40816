"""Keeps an AGV within centimetres of its route on sloped ground."""
