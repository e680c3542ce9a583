"""The deployment's files, read without Docker; test_faults.py runs their commands as processes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from app import cli
from tests.paths import ROOT
from worker.settings import WorkerSettings

COMPOSE = (ROOT / "docker-compose.yml").read_text()
DOCKERFILE = (ROOT / "Dockerfile").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
OURS = {name: service for name, service in SERVICES.items() if "build" in service}


@pytest.mark.parametrize("name", OURS)
def test_our_containers_have_real_commands_and_settings_and_no_privileges(name, monkeypatch):
    service = OURS[name]
    cli._parser().parse_args(service["command"])
    check = service.get("healthcheck", {}).get("test", [])
    if "npubolt-server" in check:
        cli._parser().parse_args(check[2:])
    for variable, value in service["environment"].items():
        assert variable == "FORWARDED_ALLOW_IPS" or variable[8:].lower() in WorkerSettings.model_fields
        monkeypatch.setenv(
            variable, re.sub(r"\$\{\w+:([-?])([^}]*)\}", lambda match: match[2] if match[1] == "-" else "x", value)
        )
    assert WorkerSettings().broker_url
    assert [each["path"] for each in service["env_file"]] == [".env"]
    assert (service["cap_drop"], service["security_opt"]) == (["ALL"], ["no-new-privileges:true"])
    assert not {"privileged", "cap_add", "user", "pid", "network_mode"} & service.keys()


def test_no_password_has_a_default_and_only_the_api_has_a_port():
    assert set(re.findall(r"\$\{\w*(?:PASSWORD|TOKEN)(..)", COMPOSE)) == {":?"}
    ports = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert list(ports) == ["api"] and ports["api"][0].startswith("127.0.0.1:")
    assert ".env" in (ROOT / ".dockerignore").read_text().split()


def test_each_lasting_container_is_watched_and_a_worker_gets_time_to_drain():
    assert [name for name, service in SERVICES.items() if "healthcheck" not in service] == ["migrate"]
    assert int(SERVICES["worker"]["stop_grace_period"].removesuffix("s")) > WorkerSettings().drain_seconds


def test_the_image_is_not_root_and_has_the_torch_that_is_tested():
    [user] = re.findall(r"^USER (\d+)$", DOCKERFILE, re.MULTILINE)
    assert int(user) > 0
    assert set(re.findall(r"torch==\S+", DOCKERFILE)) == set(re.findall(r"torch==\S+", (ROOT / "Makefile").read_text()))
    cli._parser().parse_args(json.loads(re.findall(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[0]))


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml"])
def test_a_ci_examples_command_passes_on_a_real_service(service, tmp_path, name):
    text = (ROOT / "docs/ci" / name).read_text()
    assert yaml.safe_load(text)
    [command] = re.findall(r"(?:exec )?npubolt run .*", text)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_sum.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
    environment = os.environ | {"NPUBOLT_URL": service.url, "NPUBOLT_TOKEN": service.token}
    environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "summary.md"}
    subprocess.run(command, shell=True, cwd=tmp_path, env=environment, check=True)
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("tests") == "2"
    assert "2 of 2 passed" in (tmp_path / "summary.md").read_text()
