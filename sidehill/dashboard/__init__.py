"""One page that watches and commands every vehicle on a broker."""
