extends: _stop
description: The control process freezes for a second.
faults:
  - {kind: host_frozen, at_m: 3, for_s: 1}
expect: {reasons: [loop_overrun]}
