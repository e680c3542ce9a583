"""Verdicts as JUnit XML: a job's artifact `junit.xml`, and the file of `npubolt run --junit`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from npubolt.models.result import Job
from npubolt.models.verdict import Verdict, describe, verdict_of
from npubolt.wording import plain

JUNIT_ARTIFACT = "junit.xml"
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_OUTPUT_CHARACTERS = 100_000
_COUNTS = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    """Its place in a matrix, such as its target."""
    verdict: Verdict
    seconds: float
    labels: dict[str, str] = field(default_factory=dict)
    url: str = ""
    output: str = ""

    @classmethod
    def of(cls, title: str, job: Job) -> "Suite":
        return cls(job.name, title, verdict_of(job), job.seconds, job.labels, job.url, job.stdout)


def junit(suites: Sequence[Suite]) -> bytes:
    root = Element("testsuites", name="npubolt")
    root.extend(_element(suite, len(suites) > 1) for suite in suites)
    for count in _COUNTS:
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _element(suite: Suite, in_matrix: bool) -> Element:
    element = Element("testsuite", name=_xml(f"{suite.name} ({suite.title})"), time=f"{suite.seconds:.3f}")
    properties = SubElement(element, "properties")
    for name, value in (suite.labels | ({"url": suite.url} if suite.url else {})).items():
        SubElement(properties, "property", name=_xml(name), value=_xml(value))

    def add_case(owner: str, name: str, seconds: float, tag: str | None, message: str) -> None:
        # GitLab shows only one of the cases that share a class and a name.
        owner = f"{owner} ({suite.title})" if in_matrix else owner
        case = SubElement(element, "testcase", classname=_xml(owner), name=_xml(name), time=f"{seconds:.3f}")
        if tag:
            text = f"{message}\n\n{suite.url}".strip()
            SubElement(case, tag, message=_xml(message.partition("\n")[0])).text = _xml(text)

    verdict = suite.verdict
    for test in verdict.tests:
        address, bracket, parameters = test.name.partition("[")
        file, *names = address.split("::")
        *owners, name = [file.removesuffix(".py").replace("/", "."), *names]
        tag = {"failed": "failure", "skipped": "skipped"}.get(test.outcome)
        add_case(".".join(owners) or suite.name, name + bracket + parameters, test.seconds, tag, test.message or "")
    # A job can fail outside its tests, or have none. The report must never be greener than the job.
    others = verdict.errors_outside_tests
    explained = verdict.status == "passed" or (verdict.status == "failed" and verdict.failed_tests and not others)
    if not verdict.tests or not explained:
        message = "\n\n".join(map(describe, others)) or f"The job's status is {verdict.status}."
        tag = {"passed": None, "failed": "failure"}.get(verdict.status, "error")
        add_case("npubolt", suite.name, 0 if verdict.tests else suite.seconds, tag, message)
    for count, path in _COUNTS.items():
        element.set(count, str(len(element.findall(f"testcase{path}"))))
    SubElement(element, "system-out").text = _xml(suite.output[-_OUTPUT_CHARACTERS:])
    return element


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", plain(text))
