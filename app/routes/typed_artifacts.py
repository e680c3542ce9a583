"""Reads the artifacts that hold a model. A job's sandbox wrote them, so they may be anything."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from app.service import Service
from store.errors import NotFound

_LARGEST_BYTES = 16_000_000
_Model = TypeVar("_Model", bound=BaseModel)


def read_artifact(service: Service, job_id: str, name: str, model: type[_Model], noun: str) -> _Model:
    artifact, chunks = service.store.results.open_artifact(job_id, name)
    if artifact.size > _LARGEST_BYTES:
        raise NotFound(f"The artifact {name} of job {job_id} is no {noun}: it is too large.")
    try:
        return model.model_validate_json(b"".join(chunks))
    except ValidationError:
        raise NotFound(f"The artifact {name} of job {job_id} is no {noun}: the job wrote over it.") from None
