"""Where the vehicle is, how it stands and how fast it goes, from its sensors alone."""
