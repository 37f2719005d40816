"""The records, and the compiled step that turns Inputs into Outputs."""
