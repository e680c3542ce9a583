"""What a job sandbox says to its worker, which trusts none of it. The answers are the models of `host.protocol`."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from compiler.request import CompileRequest
from npubolt.models.result import Finding, Launch, TestResult

BEGUN = b"begun"
"""The reply to an `Assignment`. No code of the user's has run yet, so a sandbox that dies before it is our fault."""


class Compile(BaseModel):
    type: Literal["compile"] = "compile"
    request: CompileRequest


class Report(BaseModel):
    type: Literal["report"] = "report"
    item: Finding | TestResult


class Launched(BaseModel):
    type: Literal["launched"] = "launched"
    launch: Launch
    findings: list[Finding]


class Running(BaseModel):
    type: Literal["running"] = "running"
    test: str | None


class Collected(BaseModel):
    type: Literal["collected"] = "collected"
    tests: list[str]


class EndSuite(BaseModel):
    type: Literal["end"] = "end"


class AskForms(BaseModel):
    type: Literal["forms"] = "forms"
    compilation: int
    first_only: bool


class AskInquiryPlan(BaseModel):
    type: Literal["inquiry"] = "inquiry"
    compilation: int
    inputs: str = Field(max_length=64)
    tuning: bool


Message = Annotated[
    Compile | Report | Launched | Collected | Running | EndSuite | AskForms | AskInquiryPlan,
    Field(discriminator="type"),
]
