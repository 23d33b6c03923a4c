"""Failures that a user can do something about."""


class UserError(Exception):
    """The base of every error whose message is written for users. Pages and commands show it as it is."""


class BadRequest(UserError):
    """What was asked for makes no sense."""
