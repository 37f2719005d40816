"""The route in force, the vehicle's place on it, the ground under it and the fence round it."""
