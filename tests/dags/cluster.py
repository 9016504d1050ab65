"""The services of docker-compose.yml as plain processes on loopback, with that file's commands and settings."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psycopg2
import yaml

from tests.dags.processes import free_ports, kill_family, wait_for

PROJECT = Path(__file__).resolve().parents[2]
COMPOSE_FILE = PROJECT / "docker-compose.yml"
PATH = os.pathsep.join(  # Debian keeps PostgreSQL's programs off the path.
    map(str, [Path(sys.executable).parent, os.environ["PATH"], *Path("/usr/lib/postgresql").glob("*/bin")])
)
PORTS = ("POSTGRES_PORT", "REDIS_PORT", "AIRFLOW_PORT", "SERVE_PORT")
VARIABLE = re.compile(r"\$\$|\$\{(\w+):([-?+])([^}]*)\}")


def make_secrets(folder):
    environment = {"PATH": PATH}
    subprocess.run(["make", "-sf", PROJECT / "Makefile", ".env"], cwd=folder, env=environment, check=True)
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


def read_services(variables):
    """The services, with variables filled in as Compose does."""

    def value_of(match):
        name, kind, default = match.groups()
        if kind == "+":
            return default if variables.get(name) else ""
        return "$" if name is None else variables[name] if kind == "?" else variables.get(name, default)

    def fill(node):
        if isinstance(node, dict):
            return {key: fill(value) for key, value in node.items()}
        if isinstance(node, list):
            return list(map(fill, node))
        return VARIABLE.sub(value_of, node) if isinstance(node, str) else node

    return fill(yaml.safe_load(COMPOSE_FILE.read_text())["services"])


class Cluster:
    """A process stands for a container, and has an Airflow home of its own. `name.2` is a service's second replica."""

    def __init__(self, folder, workspace, variables, overrides):
        self.folder, self.workspace, self.overrides = folder, workspace, overrides
        ports = dict(zip(PORTS, map(str, free_ports(len(PORTS))), strict=True))
        self.variables = {**make_secrets(folder), **ports, "MAIN_HOST": "127.0.0.1", **variables}
        self.services = read_services(self.variables)
        self.processes = {}
        self.database_files = tempfile.TemporaryDirectory()  # Outside pytest's folder, which only its owner can enter.

    def close(self):
        for name, process in reversed(list(self.processes.items())):
            if name == "postgres":  # Only so does it free its shared memory.
                process.send_signal(signal.SIGQUIT)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(60)
            self.kill(name)
        self.database_files.cleanup()

    def start_stores(self):
        """PostgreSQL as its image sets it up, and Redis."""
        settings, data = self.services["postgres"]["environment"], Path(self.database_files.name)
        user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}  # PostgreSQL refuses root.
        (data / "password").write_text(settings["POSTGRES_PASSWORD"])
        for path in (data, data / "password") if user else ():
            shutil.chown(path, "nobody")
        login = ["--username", settings["POSTGRES_USER"], "--pwfile=password", "--auth=scram-sha-256"]
        options = {"cwd": data, "env": {"PATH": PATH}, "check": True, "stdout": subprocess.DEVNULL, **user}
        subprocess.run(["initdb", "--no-sync", "--encoding=UTF8", *login, "data"], **options)
        creation = f"CREATE DATABASE {settings['POSTGRES_DB']}".encode()
        subprocess.run(["postgres", "--single", "-F", "-D", "data", "postgres"], input=creation, **options)
        self.start("postgres", "-D", "data", "-k", "", "-F", cwd=data, **user)
        self.start("redis")
        self.wait_until_healthy("postgres", "redis")

    def start(self, name, *more, **options):
        words = shlex.split(self._service(name)["command"].replace("0.0.0.0", "127.0.0.1"))
        if "worker" in words:
            words += ["--celery-hostname", name]
        (self.folder / name).mkdir()
        with self.log(name).open("wb") as log:
            options = {"cwd": self.folder / name, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options}
            self.processes[name] = subprocess.Popen([*words, *more], env=self._environment(name), **options)

    def run(self, name):
        self.start(name)
        assert self.processes.pop(name).wait() == 0, self.log(name).read_text()

    def kill(self, name):
        process = self.processes.pop(name)
        if process.poll() is None:
            kill_family(process.pid)
        process.wait()

    def wait_for(self, condition, what):
        def check():
            for name, process in self.processes.items():
                assert process.poll() is None, f"{name} has ended:\n{self.log(name).read_text()[-5000:]}"
            return condition()

        return wait_for(check, f"{what}; the logs are in {self.folder}")

    def is_healthy(self, name):
        command = self._service(name)["healthcheck"]["test"]
        return not subprocess.run(command, shell=True, env=self._environment(name), capture_output=True).returncode

    def wait_until_healthy(self, *names):
        for name in names:
            self.wait_for(lambda name=name: self.is_healthy(name), f"{name}'s health check")

    def is_listening(self, port):
        with closing(socket.socket()) as probe:
            return not probe.connect_ex(("127.0.0.1", int(self.variables[port])))

    def query(self, sql, *values):
        address = self.services["scheduler"]["environment"]["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"]
        with closing(psycopg2.connect(address.replace("+psycopg2", ""))) as database, database.cursor() as cursor:
            cursor.execute(sql, values)
            return cursor.fetchall()

    def trigger(self, dag):
        """As an operator would, with the generated password."""
        address = f"http://127.0.0.1:{self.variables['AIRFLOW_PORT']}"
        with httpx.Client(base_url=address, timeout=300, trust_env=False) as api:
            login = {"username": "admin", "password": self.variables["AIRFLOW_PASSWORD"]}
            token = api.post("/auth/token", json=login).raise_for_status().json()["access_token"]
            api.headers["Authorization"] = f"Bearer {token}"
            api.post(f"/api/v2/dags/{dag}/dagRuns", json={"logical_date": None}).raise_for_status()

    def log(self, name):
        return self.folder / f"{name}.log"

    def _service(self, name):
        return self.services[name.partition(".")[0]]

    def _environment(self, name):
        mounts = {"/workspace": self.workspace, "/airflow": self.folder / name}
        settings = {
            key: re.sub("^(/workspace|/airflow)", lambda mount: str(mounts[mount[0]]), value)
            for key, value in self._service(name)["environment"].items()
            if value is not None
        }
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("AIRFLOW", "PG"))}
        return {**inherited, "PATH": PATH, "HOSTNAME": name, **settings, **self.overrides}
