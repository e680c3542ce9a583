"""Writes test results as JUnit XML. pytest's own writer would lose them all in a crash."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from npubolt.models.result import TestResult

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(path: Path, results: list[TestResult]) -> None:
    counts = Counter(result.outcome for result in results)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="npubolt",
        tests=str(len(results)),
        failures=str(counts["failed"]),
        errors="0",
        skipped=str(counts["skipped"]),
        time=f"{sum(result.seconds for result in results):.3f}",
    )
    for result in results:
        address, bracket, parameters = _text(result.name).partition("[")
        file, *names = address.split("::")
        *owners, name = [file.removesuffix(".py").replace("/", "."), *names]
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=".".join(owners),
            name=name + bracket + parameters,
            time=f"{result.seconds:.3f}",
        )
        if result.outcome != "passed":
            message = _text(result.message or "")
            tag = "failure" if result.outcome == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=message.partition("\n")[0]).text = message
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
