"""docker-compose.yml as a file. `test_cluster` runs its services."""

import json
import shlex
import shutil
import stat
import subprocess

import pytest

from tests.dags.cluster import COMPOSE_FILE, PATH, make_secrets, read_services
from tests.dags.processes import require_programs


@pytest.fixture
def secrets(tmp_path):
    require_programs("make")
    return make_secrets(tmp_path)


@pytest.fixture
def compose(secrets, tmp_path):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")

    def config(*options):
        command = ["docker-compose", "-f", COMPOSE_FILE, "--env-file", tmp_path / ".env", *options]
        return subprocess.run([*command, "config", "--format=json"], env={"PATH": PATH}, capture_output=True, text=True)

    return config


def test_secrets_are_private_distinct_and_never_replaced(secrets, tmp_path):
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert len(set(secrets.values())) == len(secrets)
    assert make_secrets(tmp_path) == secrets
    (other := tmp_path / "other").mkdir()
    assert [name for name, value in make_secrets(other).items() if value == secrets[name]] == ["OWNER"]


def test_every_port_is_on_loopback_and_every_lasting_service_is_watched(secrets):
    services = read_services(secrets)
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port.partition(":")[0] for port in ports} == {"127.0.0.1"}
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]


def test_only_one_worker_opens_the_raw_data(secrets):
    services = read_services(secrets)
    assert [name for name, service in services.items() if "--queues default" in service["command"]] == ["data-worker"]
    assert "deploy" not in services["data-worker"]


@pytest.mark.parametrize("options", [(), ("--profile", "gpu")])
def test_compose_accepts_the_file_and_reads_it_as_the_cluster_test_does(compose, secrets, options):
    result = compose(*options)
    assert (result.returncode, result.stderr) == (0, "")
    theirs, ours = json.loads(result.stdout.replace("$$", "$"))["services"], read_services(secrets)
    assert ours.keys() - theirs.keys() == (set() if options else {"gpu-worker"})
    for name, service in theirs.items():
        assert service["command"] == shlex.split(ours[name]["command"])
        assert service["environment"] == ours[name]["environment"]


def test_every_dishlens_container_gets_the_token_proxy_certificates_and_preset(compose, tmp_path):
    given = {"HF_TOKEN": "hf_1", "HTTPS_PROXY": "http://proxy.example:3128", "SSL_CERT_FILE": "/etc/own.pem"}
    with (tmp_path / ".env").open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in {**given, "COMPOSE_PROFILES": "gpu"}.items())
    services = json.loads(compose().stdout)["services"]
    for name in ("data-worker", "gpu-worker", "serve"):
        variables = services[name]["environment"]
        assert variables.items() >= {**given, "DISHLENS_PRESET": "gpu"}.items()
        assert {"api-server", "127.0.0.1"} <= set(variables["no_proxy"].split(","))
        assert "/etc/own.pem" in [volume["target"] for volume in services[name]["volumes"]]
    assert all(each["logging"]["options"]["max-size"] for each in services.values())


def test_compose_refuses_to_start_without_secrets(compose, tmp_path):
    (tmp_path / ".env").write_text("")
    result = compose()
    assert result.returncode
    assert "make .env" in result.stderr
