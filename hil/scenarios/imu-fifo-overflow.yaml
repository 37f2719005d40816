extends: _slopes
description: The IMU's queue reads as overflowed.
faults:
  - {kind: imu_fifo_overflow, at_m: 3}
