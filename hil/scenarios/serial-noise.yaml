extends: _slopes
description: One frame in twenty is spoiled, both ways.
faults:
  - {kind: serial_noise, at_m: 3}
