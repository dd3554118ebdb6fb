"""The one error type for a user's mistakes."""


class InputError(ValueError):
    """Bad input. The message names the file or key, and the fix where there is one."""
