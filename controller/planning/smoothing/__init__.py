"""Turns a route's points into a path that the vehicle can steer along."""
