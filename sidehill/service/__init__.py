"""The live service: a control process, and an I/O process that supervises it."""
