extends: _stop
description: Reports stop, while commands still arrive.
faults:
  - {kind: uplink_cut, at_m: 3}
expect: {reasons: [board_stale]}
