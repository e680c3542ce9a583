"""Path parameters that several routes share."""

from typing import Annotated

from fastapi import Path

JobId = Annotated[str, Path(examples=["5d41402abc4b2a76"])]
Index = Annotated[int, Path(ge=0, lt=2**31, description="Counts from 0.")]
