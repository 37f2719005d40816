extends: _stop
description: Every I2C transfer blocks, then fails.
faults:
  - {kind: imu_bus_stuck, at_m: 3}
expect: {reasons: [imu_stale]}
