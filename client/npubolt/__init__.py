"""The npubolt client, and the models that cross every boundary of the service."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Client"]

if TYPE_CHECKING:
    from npubolt.http.client import Client
else:

    def __getattr__(name: str) -> type:
        # Sandboxes import the models, and should not pay for an HTTP library.
        if name != "Client":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from npubolt.http.client import Client

        return Client
