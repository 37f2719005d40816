extends: _slopes
description: One knock drives the accelerometer to its rail.
faults:
  - {kind: imu_clipped, at_m: 3, for_s: 0.005}
