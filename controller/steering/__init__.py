"""The steering laws, and the one kernel that chooses among them."""
