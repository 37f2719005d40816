extends: _slopes
description: No fixes come for 2 s.
faults:
  - {kind: fixes_lost, at_m: 3, for_s: 2}
