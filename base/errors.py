"""Failures that a user can do something about."""


class UserError(Exception):
    """The base of every error whose message is written for users. Pages and commands show it as it is."""


class BadRequest(UserError):
    """What was asked for makes no sense."""


class RefusedFile(UserError):
    """The message is the cause alone, for the caller to put after the file's name."""


class GpuLost(UserError):
    """The graphics card has stopped, and only a new process can use it again. The work in hand is not to blame."""
