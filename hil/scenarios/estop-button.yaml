extends: _stop
description: The e-stop is pressed, and released a second later.
faults:
  - {kind: estop_button, at_m: 3, for_s: 1}
expect: {mode: estop, reasons: [estop_button]}
