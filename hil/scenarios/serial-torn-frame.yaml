extends: _slopes
description: Half a report is lost.
faults:
  - {kind: serial_torn_frame, at_m: 3}
