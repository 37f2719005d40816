"""An extended Kalman filter for pose, slope, speed and the errors of sensors and tyres."""
