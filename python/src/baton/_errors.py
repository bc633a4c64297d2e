class Error(Exception):
    """Baton failed, or cannot be reached."""


class UsageError(Error):
    """Baton refused its flags."""


class Refused(Error):
    """The service refused a request, with an HTTP status and the reason."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail

    def __str__(self) -> str:
        return f"{self.detail} (HTTP {self.status})"
