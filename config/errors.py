"""The one error that means "what you gave me is wrong"."""


class InputError(Exception):
    """Bad input. The message names the file, the place and the remedy, in a line or two."""
