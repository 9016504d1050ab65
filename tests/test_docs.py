import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_has_live_links_and_current_tables(page):
    text = page.read_text("utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    targets = [(page.parent / (name or page.name), anchor) for name, anchor in links]
    assert [target for target, _ in targets if not target.exists()] == []
    assert [(target.name, anchor) for target, anchor in targets if anchor and anchor not in anchors(target)] == []
    assert runpy.run_path(ROOT / "docs" / "tables.py")["filled"](text) == text, "Run `python docs/tables.py`."


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_commands_lead_from_a_table_to_a_search(tmp_path, save_table, recipe_rows, picture):
    """With the default backbone and models. tests/test_install.py runs the commands that install."""
    section = PAGES[0].read_text("utf-8").partition("## Your own recipes")[2]
    commands = re.findall(r"^dishlens (?!serve).*", section.split("```")[1], re.MULTILINE)
    save_table(recipe_rows(range(30)), "my-recipes")
    picture(7).save(tmp_path / "dinner.jpg")
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "DISHLENS_WORKSPACE": ""}
    script = "\n".join(f"{command.partition('#')[0]} --json" for command in commands)
    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env={**os.environ, **variables}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    run, search, caption = map(json.loads, result.stdout.splitlines())
    assert Path(run["report"]).is_relative_to(tmp_path / "workspace")
    assert len(search["results"]) == 5
    assert "dish" in caption["caption"].lower()
