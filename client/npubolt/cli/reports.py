"""Jobs as CI shows them: JUnit XML and Markdown. Each job comes with the title of its place in the matrix."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from npubolt.cli.terminal import plain
from npubolt.models.result import Finding, Job

Titled = Sequence[tuple[str, Job]]

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_OUTPUT_CHARACTERS = 100_000
# GitHub takes 1 MiB of summary from a step.
_MOST_ITEMS = 20
_MESSAGE_CHARACTERS = 300


def junit(jobs: Titled) -> bytes:
    root = Element("testsuites", name="npubolt")
    root.extend(_suite(title, job, len(jobs) > 1) for title, job in jobs)
    for count in ("tests", "failures", "errors", "skipped"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _suite(title: str, job: Job, in_matrix: bool) -> Element:
    suite = Element("testsuite", name=_xml(f"{job.name} ({title})"), time=f"{_seconds(job):.3f}")
    properties = SubElement(suite, "properties")
    for name, value in {**job.labels, "url": job.url}.items():
        SubElement(properties, "property", name=_xml(name), value=_xml(value))

    def case(owner: str, name: str, seconds: float, tag: str | None, message: str) -> None:
        # GitLab shows only one of the cases that share a class and a name.
        owner = f"{owner} ({title})" if in_matrix else owner
        element = SubElement(suite, "testcase", classname=_xml(owner), name=_xml(name), time=f"{seconds:.3f}")
        if tag:
            SubElement(element, tag, message=_xml(message.partition("\n")[0])).text = _xml(f"{message}\n\n{job.url}")

    for test in job.tests:
        address, bracket, parameters = test.name.partition("[")
        file, *names = address.split("::")
        *owners, name = [file.removesuffix(".py").replace("/", "."), *names]
        tag = {"failed": "failure", "skipped": "skipped"}.get(test.outcome)
        case(".".join(owners) or job.name, name + bracket + parameters, test.seconds, tag, test.message or "")
    # A job can fail outside its tests, or have none. The report must never be greener than the job.
    failed_tests = {test.name for test in job.tests if test.outcome == "failed"}
    others = [finding for finding in _errors(job) if finding.test not in failed_tests]
    explained = job.status == "passed" or (job.status == "failed" and failed_tests and not others)
    if not job.tests or not explained:
        message = "\n\n".join(map(_describe, others)) or f"The job's status is {job.status}."
        tag = {"passed": None, "failed": "failure"}.get(job.status, "error")
        case("npubolt", job.name, 0 if job.tests else _seconds(job), tag, message)
    for count, path in {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}.items():
        suite.set(count, str(len(suite.findall(f"testcase{path}"))))
    SubElement(suite, "system-out").text = _xml(job.stdout[-_OUTPUT_CHARACTERS:])
    return suite


def markdown(jobs: Titled) -> str:
    passed = sum(job.status == "passed" for _, job in jobs)
    lines = [f"### npubolt: {passed} of {len(jobs)} passed", ""]
    lines += ["| Job | Run as | Status | Tests | Findings | Time |", "|---|---|---|---|---|---:|"]
    for title, job in jobs:
        status = job.status if job.status == "passed" else f"**{job.status}**"
        tests = _counts(Counter(test.outcome for test in job.tests))
        findings = _counts(Counter(finding.severity for finding in job.findings))
        cells = [_link(job.name, job), _text(title), status, tests, findings, f"{_seconds(job):.1f} s"]
        lines.append(f"| {' | '.join(cells)} |")
    for title, job in jobs:
        items = [_describe(finding) for finding in _errors(job)]
        items += [f"{test.name}: {test.message or 'failed'}" for test in job.tests if test.outcome == "failed"]
        if items:
            lines += ["", f"#### {_link(f'{job.name} ({title})', job)}", ""]
            lines += ["- " + _text(item.partition("\n")[0]) for item in items[:_MOST_ITEMS]]
            lines += [f"- and {len(items) - _MOST_ITEMS:,} more"] * (len(items) > _MOST_ITEMS)
    return "\n".join(lines) + "\n\n"


def _errors(job: Job) -> list[Finding]:
    return [finding for finding in job.findings if finding.severity == "error" and not job.ignores(finding)]


def _describe(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    return f"{place}{': ' * bool(place)}{finding.kind}: {finding.message.strip()}"


def _seconds(job: Job) -> float:
    return (job.finished_at - job.started_at).total_seconds() if job.started_at and job.finished_at else 0


def _counts(counts: Counter[str]) -> str:
    return ", ".join(f"{what}: {count:,}" for what, count in counts.items())


def _link(text: str, job: Job) -> str:
    return f"[{_text(text)}](<{job.url}>)"


def _text(text: str) -> str:
    """One line, in which nothing is markup."""
    line = " ".join(plain(text).split())[:_MESSAGE_CHARACTERS]
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", line)


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", plain(text))
