extends: _stop
description: An e-stop command comes.
commands:
  - {name: estop, at_m: 3}
expect: {mode: estop, reasons: [estop_command]}
