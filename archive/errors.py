"""Errors whose messages are written for users. Anything else that is raised is a bug."""


class HaystackError(Exception):
    pass


class BadInputError(HaystackError):
    """What was sent can't be used, and sending it again won't help."""


class UnsupportedError(BadInputError):
    pass


class TooLargeError(BadInputError):
    pass


class NotFoundError(HaystackError):
    """It doesn't exist, or the viewer may not know that it does."""


class NotAllowedError(HaystackError):
    pass


class ConflictError(HaystackError):
    """The request doesn't fit the present state."""


class TooOftenError(HaystackError):
    pass


class OutageError(HaystackError):
    """Something that Haystack depends on is away; the same request may succeed later."""


class DiskFullError(OutageError):
    pass
