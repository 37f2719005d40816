extends: _slopes
description: Reports arrive in 16 ms batches, as through an FTDI adapter.
faults:
  - {kind: serial_batching, at_m: 3}
