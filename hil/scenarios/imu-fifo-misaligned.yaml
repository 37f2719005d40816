extends: _slopes
description: The IMU's queue loses three bytes.
faults:
  - {kind: imu_fifo_misaligned, at_m: 3}
