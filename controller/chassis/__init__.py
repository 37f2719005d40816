"""All that knows the vehicle's kind: allocation, the motion that commands imply, and grip."""
