extends: _slopes
description: Three I2C transfers fail in a row.
faults:
  - {kind: imu_bus_errors, at_m: 3}
