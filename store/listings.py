"""The images that a run found in its folder."""

from pydantic import BaseModel


class Listing(BaseModel):
    images: dict[str, str]
    """The checksum by the name. It is empty for a file that could not be opened."""
