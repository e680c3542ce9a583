"""What FastAPI cannot derive for the OpenAPI document: bodies that routes read themselves, and examples."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from app import problems
from npubolt.errors import Problem
from npubolt.models.events import EVENT_MODELS
from npubolt.models.request import JobRequest, JobSettings

_SCHEMAS = "#/components/schemas/"
_SCRIPT = """\
import torch
import torch_npu
import triton
import triton.language as tl


@triton.jit
def double(x_ptr, out_ptr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + i, tl.load(x_ptr + i) * 2)


if __name__ == "__main__":
    x = torch.randn(4096, device="npu")
    out = torch.empty_like(x)
    double[(4,)](x, out, 1024)
    torch.testing.assert_close(out, x * 2)
"""
_MODULE = """\
func.func @reciprocal(%x: tensor<64xi32>) -> tensor<64xi32> {
  %empty = tensor.empty() : tensor<64xi32>
  %y = hfusion.elemwise_unary {fun = #hfusion.unary_fn<rec>}
      ins(%x : tensor<64xi32>) outs(%empty : tensor<64xi32>) -> tensor<64xi32>
  return %y : tensor<64xi32>
}
"""
_TENSOR = {"shape": [4096], "dtype": "float32"}
_REQUESTS = {
    "script": {"summary": "Run a Triton script", "value": {"files": {"double.py": _SCRIPT}}},
    "launch": {
        "summary": "Run one kernel on described arguments",
        "value": {
            "files": {"double.py": _SCRIPT},
            "options": {"enable-auto-multi-buffer": False},
            "launch": {"grid": [4], "args": {"x_ptr": _TENSOR | {"fill": "randn"}, "out_ptr": _TENSOR, "BLOCK": 1024}},
        },
    },
    "passes": {
        "summary": "Run chosen passes on MLIR",
        "value": {"files": {"reciprocal.mlir": _MODULE}, "passes": ["hfusion-normalize-ops"]},
    },
}

SUBMISSION_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"$ref": f"{_SCHEMAS}JobRequest"}, "examples": _REQUESTS},
        "multipart/form-data": {
            "schema": {
                "type": "object",
                "description": "Each field of `request` may also be a form field of its own.",
                "properties": {
                    "file": {
                        "type": "array",
                        "items": {"type": "string", "contentMediaType": "application/octet-stream"},
                        "description": "Each part's filename is its path in the job.",
                    },
                    "stored": {
                        "type": "string",
                        "contentMediaType": "application/octet-stream",
                        "description": "More files, which a job of the project has, as `sha256sum` lists them.",
                    },
                    "request": {"$ref": f"{_SCHEMAS}JobSettings"},
                },
            },
            "encoding": {"request": {"contentType": "application/json"}},
        },
    },
}
EVENT_STREAM: dict[str, Any] = {
    "description": "Each event's name gives the schema of its data: "
    + ", ".join(f"`{name}` {model.__name__}" for name, model in EVENT_MODELS.items()),
    "content": {
        "text/event-stream": {
            "schema": {"type": "string"},
            "example": 'event: status\ndata: {"status":"running"}\nid: 2\n\n'
            'event: stdout\ndata: {"text":"ok\\n"}\nid: 3\n\n',
        }
    },
}
# Having a response for 4XX also keeps FastAPI from documenting its own form of validation error.
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": description,
        "content": {
            problems.MEDIA_TYPE: {
                "schema": {"$ref": f"{_SCHEMAS}Problem"},
                "example": example.model_dump(exclude_none=True),
            }
        },
    }
    for statuses, description, example in (
        ("4XX", "The request is wrong.", Problem(title="Not Found", status=404, detail="There is no job 'x'.")),
        (
            "5XX",
            "The service failed.",
            Problem(title="Service Unavailable", status=503, detail="No worker has started."),
        ),
    )
}


def install(app: FastAPI) -> None:
    derive = app.openapi

    def complete() -> dict[str, Any]:
        document = derive()
        models = (JobRequest, JobSettings, Problem, *EVENT_MODELS.values())
        _, schemas = models_json_schema([(model, "validation") for model in models], ref_template=_SCHEMAS + "{model}")
        document["components"]["schemas"] = schemas["$defs"] | document["components"]["schemas"]
        return document

    app.openapi = complete  # type: ignore[method-assign]
