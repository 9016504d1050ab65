"""Add a release to these tests: `python -m tests.releases.make CHECKOUT`, from the repository's root.

CHECKOUT is a clone at the released commit, and its code does all the work. The new folder, named after the commit, gets
a workspace with the inputs that it was made from, a file with every setting, and the release's answers.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path
from pkgutil import resolve_name

from tests.releases import questions, surface
from tests.releases.client import answer, mirror, output
from tests.releases.inputs import write_inputs
from tests.releases.questions import ARCHIVE, CAPTIONERS, RETRIEVERS, WORKSPACE, ask

SETTINGS = """\
preset = "cpu"
[sources.blog]
url = "https://blog.invalid/"
[dataset]
val_share = 0.2
test_share = 0.2
[features]
backbone = "test_resnet"
weights = "backbone.safetensors"
size = 64
shard_size = 32
[finetune]
epochs = 1
size = 64
[tune]
draws = 2
[train.models]
cca = { dimensions = 4 }
pls = { dimensions = 4 }
devise = { dimensions = 8, epochs = 30 }
"devise++" = { dimensions = 8, epochs = 30 }
san = { dimensions = 8, attention_size = 4, epochs = 30 }
san-cosine = { dimensions = 8, attention_size = 4, epochs = 30 }
nic = { hidden_size = 16, min_count = 1, epochs = 60, patience = 60, batch_size = 8, dropout = 0.0 }
mrnn = { hidden_size = 16, min_count = 1, epochs = 60, patience = 60, batch_size = 8, learning_rate = 0.01 }
dual = { photo_encoder = "siglip", text_encoder = "siglip", photo_size = 32 }
titler = { photo_encoder = "siglip", text_encoder = "siglip", photo_size = 32 }
"""
# Values for the settings that have no default.
EXAMPLES = {"contact": "cook@example.org", "delay": 1.5, "weights": "mine.safetensors", "finetuned": "recipes"}
EXAMPLES |= {"size": 224, "pairs": 100, "relevance": "dishes.csv"}
SOURCES = {
    "table": {"path": "table.csv", "columns": {"title": "Name"}, "encoding": "cp1250", "allow_outside": True},
    "site": {"url": "https://blog.invalid/", "base_url": "http://127.0.0.1/", "limit": 10, "delay": 1.5},
    "built-in": {"spider": "yummly"},
}


def use_workspace():
    """Leave the traces of real use."""
    (WORKSPACE / "dishlens.toml").write_text(SETTINGS)
    output("import", "house", "--source", "house")
    with mirror("blog") as url:
        output("crawl", "blog", "--base-url", url)
    output("build")
    output("forget", "r5")
    output("train", "cca")

    output("vocab", "merge", "thyme", "basil", "--why", "We do not tell them apart.")
    output("vocab", "rename", "bacon", "breakfast bacon")
    output("vocab", "ignore", "celery")
    output("vocab", "keep-apart", "garlic", "onion")
    output("vocab", "merge", "leek", "onion")
    output("vocab", "undo")
    output("import", "friends", "--source", "friends")
    output("build")

    output("tune", "devise")
    output("run", "--models", ",".join([*RETRIEVERS, *CAPTIONERS]))
    output("promote", "san-cosine", "--reason", "It can show where it looks.")
    output("search", "queries/0.png", "--model", "dual")
    assert len(answer("status")["versions"]) == 2


def pack(archive, private):
    """Archive the working folder, without owners or any of the `private` paths."""
    for folder in ("cache/imports", "locks"):  # Receipts name the imported files by their full paths.
        shutil.rmtree(WORKSPACE / folder)
    files = [path for path in Path().rglob("*") if path.is_file()]
    leaks = [file for file in files if any(bytes(path) in file.read_bytes() for path in private)]
    assert not leaks, f"These hold a path of this machine: {leaks}"
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for path in sorted(Path().iterdir()):
            packed.add(path, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))


def setting_lines(table, prefix=""):
    for key, value in table.items():
        name = prefix + (json.dumps(key) if "+" in key else key)
        if isinstance(value, dict):
            yield from setting_lines(value, f"{name}.")
        else:
            yield f"{name} = {json.dumps(EXAMPLES[key] if value is None else value)}\n"


def main(checkout):
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "--short=7", "HEAD"], text=True).strip()
    release = Path(__file__).resolve().with_name(commit)
    release.mkdir(exist_ok=True)
    sys.path.insert(0, str(checkout))
    os.environ.update(PYTHONPATH=str(checkout), DISHLENS_WORKSPACE=str(WORKSPACE), LOGNAME="curator")
    assert Path(resolve_name("dishlens").__file__).is_relative_to(checkout)

    defaults = resolve_name("pipelines.settings:Settings")().model_dump(serialize_as_any=True)
    defaults["tune"]["models"] = ["cca"]  # With none, `retrain` has no tasks for tuning.
    (release / "settings.toml").write_text("".join(setting_lines({**defaults, "sources": SOURCES})))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        WORKSPACE.mkdir()
        write_inputs(WORKSPACE)
        use_workspace()
        pack(release / ARCHIVE, [Path.cwd(), checkout, Path(sys.prefix), Path.home()])
    record_answers(release)


def record_answers(release):
    with tempfile.TemporaryDirectory() as folder:
        asked = (*questions.QUESTIONS, *questions.SLOW_QUESTIONS, *surface.QUESTIONS, *surface.SLOW_QUESTIONS)
        answers = {each.__name__: ask(each, release, Path(folder, each.__name__)) for each in asked}
    (release / "answers.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
