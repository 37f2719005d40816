extends: _stop
description: The USB adapter drops off, and is back in 0.35 s.
faults:
  - {kind: serial_unplugged, at_m: 3, for_s: 0.35}
expect: {reasons: [board_stale]}
