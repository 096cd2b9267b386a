"""Why a file or an edit is refused. Each message is one line."""


class ReloadError(ValueError):
    """A file or an edit is refused."""


class Damaged(ReloadError):
    """The bytes break the format."""


class TooLarge(ReloadError):
    """Past a limit of ours. The engine may well read the file, so this never counts as damage."""
