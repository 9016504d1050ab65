"""The names that a release's users rely on. Each question returns a set of them, which may only grow."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from tests.releases.client import answer, lines, mirror, output, serve
from tests.releases.questions import PHOTOS, WORKSPACE

# In an order in which each has something to say. `demo` and `experiment` take too long for either list.
QUICK_COMMANDS = f"""\
status
verify
build
report
features --models cca
search {PHOTOS[0]} --explain maps
caption {PHOTOS[0]}
promote
promote cca
rollback
export exported
gc
extract blog/recipe-200.html --url https://blog.invalid/recipe-200.html
import newcomers --source newcomers
normalize lines.txt
vocab list
vocab show corn
vocab show basil
vocab review
vocab review --export queue.csv
vocab review --import queue.csv
vocab merge leek onion
vocab split thyme
vocab rename rice basmati
vocab ignore honey
vocab keep-apart milk butter
vocab undo
vocab build
vocab diff
"""
SLOW_COMMANDS = """\
train cca
tune devise
run --models cca
finetune
reparse blog
import newcomers --source newcomers
build
gc
forget r1
"""
PAGES = ("/", "/vocabulary", "/decisions", "/search", "/report", "/docs", "/health")


def commands_and_flags(command="dishlens"):
    options, _, commands = output(*command.split()[1:], "--help").partition("\nCommands:\n")
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)( \S)?", options, re.MULTILINE)
    found = {f"{command} {flag}{' VALUE' if value else ''}" for flag, value in flags}
    return found.union(*(commands_and_flags(f"{command} {name}") for name in re.findall(r"(?m)^  (\S+)", commands)))


def settings():
    """`status` refuses a key that it does not know, and a value of the wrong type."""
    Path("empty").mkdir()
    file = Path(shutil.copy("settings.toml", "empty/dishlens.toml"))
    text = file.read_text()
    output("status", "--workspace", file.parent)
    file.write_text(f"{text}gate.no_such_setting = 1\n")
    output("status", "--workspace", file.parent, status=1)
    return {line.partition(" = ")[0] for line in text.splitlines()}


def json_keys():
    return _named_keys(_run(QUICK_COMMANDS))


def json_keys_of_slow_commands():
    found = _run("evaluate --models cca,nic")
    found["metrics.json"] = json.loads(Path(found["evaluate --models cca,nic"][0]["metrics"]).read_text())
    with mirror("blog") as url:
        found["crawl"] = answer("crawl", "blog", "--base-url", url)
    found |= _run(SLOW_COMMANDS)
    output("import", "newcomers", "--source", "house", "--replace")
    output("build", status=3)
    found["status, when stopped"] = answer("status")
    found["accept"] = answer("accept", "--reason", "The old recipes are retired.")
    return _named_keys(found)


def routes():
    photo = {"photo": Path(PHOTOS[0]).read_bytes()}
    with httpx.Client(base_url=serve()["url"], trust_env=False, timeout=300) as client:
        found = client.post("/api/search", files=photo, data={"top": 1, "model": "cca"})
        (best,) = found.json()["results"]
        responses = [
            found,
            client.post("/api/caption", files=photo, data={"model": "nic"}),
            client.post("/api/explain", files=photo, data={"recipe": best["id"], "model": "san"}),
            client.post("/api/search", files={"photo": b"no photo"}),
            client.post("/api/search", files=photo, data={"top": 0}),
            client.get("/api/recipes/unknown/photo"),
            *map(client.get, PAGES),
        ]
        assert client.get(best["photo"]).headers["content-type"] == "image/jpeg"
        documented = client.get("/openapi.json").json()["paths"]
    names = {f"{method.upper()} {path}" for path, methods in documented.items() for method in methods}
    for response in responses:
        kind = response.headers["content-type"].partition(";")[0]
        parts = _keys(response.json()) if kind == "application/json" else [kind]
        names |= {f"{response.request.method} {response.url.path} {response.status_code}: {part}" for part in parts}
    return names


def python_calls():
    import dishlens

    names = set(dishlens.__all__)
    for name in filter(str.islower, dishlens.__all__):
        for position, parameter in enumerate(inspect.signature(getattr(dishlens, name)).parameters.values()):
            named = parameter.replace(annotation=parameter.empty)
            if parameter.kind != parameter.KEYWORD_ONLY:
                names.add(f"{name}: {named} at {position}")
            if parameter.kind != parameter.POSITIONAL_ONLY:
                names.add(f"{name}: {named} by name")
    return names


def dag_and_task_ids():
    shutil.copy("settings.toml", WORKSPACE / "dishlens.toml")
    command = [sys.executable, Path(__file__).with_name("list_tasks.py"), "tasks.json"]
    subprocess.run(command, env={**os.environ, "AIRFLOW_HOME": str(Path("airflow").resolve())}, check=True)
    return set(json.loads(Path("tasks.json").read_text()))


def _run(commands):
    return {command: lines(*command.split()) for command in commands.splitlines()}


def _named_keys(answers):
    return {f"{name}: {key}" for name, value in answers.items() for key in _keys(value)}


def _keys(value, prefix=""):
    """The dotted path of each key, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from _keys(item, f"{prefix}{key}.")


QUESTIONS = (commands_and_flags, settings, json_keys, routes, python_calls, dag_and_task_ids)
SLOW_QUESTIONS = (json_keys_of_slow_commands,)
