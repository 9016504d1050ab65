"""A real server and a real Chromium, for the tests of every page."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pipelines.conftest import built, configure, contents, dataset, siglip, write_table  # noqa: F401

PATIENCE_MS = 60_000


@contextmanager
def _serving(workspace, options, token):
    command = [sys.executable, "-m", "dishlens", "serve", "--port", "0", "--json", "--workspace", workspace.root]
    environment = {**os.environ, "DISHLENS_TOKEN": token}
    with subprocess.Popen([*command, *options], env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield json.loads(server.stdout.readline())["url"].removesuffix("/")
        finally:
            server.terminate()


@pytest.fixture
def serve(workspace):
    """Start `dishlens serve` on the test's workspace, and give its address without the last slash."""
    with ExitStack() as servers:
        yield lambda *options, token="": servers.enter_context(_serving(workspace, options, token))


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, its event loop keeps other tests from starting theirs."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Open an address as a new visitor. A script's error or a breach of the content policy fails the test."""
    problems, contexts = [], []

    def open_page(url):
        contexts.append(context := browser.new_context(viewport={"width": 1280, "height": 800}))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
