"""What a user writes or brings, read and checked once."""
