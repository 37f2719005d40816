"""The true vehicle: a rigid body on four slipping tyres, following the ground."""
