class DecoderError(Exception):
    """The decoder failed on this request."""


class NoModelError(DecoderError):
    """No available model can serve this language or task."""


class DecoderUnavailableError(DecoderError):
    """The decoder can't be reached; the same request may succeed later."""


class StillFetchingError(DecoderUnavailableError):
    """The request's models are on their way."""


class DecoderDiedError(DecoderError):
    """The decoder went away in the middle of this request, perhaps because of it."""
