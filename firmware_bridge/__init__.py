"""The wire protocol to the microcontroller, and the host end of the link."""
