extends: _stop
description: The I/O process has been found silent.
faults:
  - {kind: operator_lost, at_m: 3}
expect: {reasons: [operator_lost]}
