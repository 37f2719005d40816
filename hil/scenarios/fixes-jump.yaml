extends: _slopes
description: Fixes jump a metre and stay there, still claiming RTK.
route:
  - {length_m: 12}
faults:
  - {kind: fixes_jump, at_m: 3}
expect: {mode: paused, reasons: [fixes_disagree], stop_within_m: 4.5, yaw_within_deg: 5}
