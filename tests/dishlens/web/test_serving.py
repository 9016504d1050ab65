"""Who the server answers, and the report page."""

import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from dishlens.web.app import create_app
from pipelines import flow
from pipelines.ingest.importing import import_path
from pipelines.models.evaluate import evaluate
from pipelines.reporting.stage import write_report
from pipelines.store import artifacts
from pipelines.store.kinds import Report, VocabularyVersion
from tests.pantry import statements, stock

IGNORE_SALT = {"decisions": [{"action": "ignore", "name": "salt"}]}
DOT = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


@pytest.fixture
def pantry(workspace, tmp_path_factory):
    return stock(workspace, tmp_path_factory)


def client_of(workspace, token=None):
    return TestClient(create_app(workspace, token), base_url="http://localhost:8000", follow_redirects=False)


def test_only_our_own_pages_and_scripts_can_post(pantry):
    client = client_of(pantry)
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example:8000", "Origin": "http://rebound.example:8000", "Sec-Fetch-Site": "same-origin"},
    ):
        assert client.post("/api/decisions", json=IGNORE_SALT, headers=headers).status_code == 403
    assert statements(pantry) == []
    assert client.post("/api/decisions", json=IGNORE_SALT, headers={"Origin": "http://localhost:8000"}).is_success
    assert client.post("/api/undo", json=IGNORE_SALT).json()["recorded"][0]["undo"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1", 200), ("[::1]:8000", 200), ("rebound.example", 403), ("127.0.0.1.rebound.example:8000", 403)],
)
def test_without_a_token_only_loopback_names_are_answered(workspace, host, status):
    assert client_of(workspace).get("/report", headers={"Host": host}).status_code == status


def test_with_a_token_everything_but_health_demands_it(pantry):
    client = client_of(pantry, "sésame")
    routes = [route for route in client.app.routes if route.path not in ("/health", "/healthz", "/static")]
    assert len(routes) > 5
    assert {client.request(method, route.path).status_code for route in routes for method in route.methods} == {401}
    assert client.get("/api/queue", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/health").json() == {"status": "ok"}
    signed_in = client.get("/vocabulary", params={"q": "salt", "token": "sésame"})
    assert signed_in.headers["location"] == "/vocabulary?q=salt"
    assert "HttpOnly" in signed_in.headers["set-cookie"]
    assert client.get("/api/queue").is_success
    assert (
        client.post("/api/decisions", json=IGNORE_SALT, headers={"Origin": "http://other.example"}).status_code == 403
    )


def test_mistakes_get_a_message_under_the_content_policy(workspace):
    client = client_of(workspace)
    for response, status, text in [
        (client.get("/api/queue"), 409, "has no recipes"),
        (client.get("/vocabulary"), 409, "has no recipes"),
        (client.get("/vocabulary?page=x"), 422, "page"),
        (client.post("/api/decisions", json={"decisions": [{"action": "eat", "name": "salt"}]}), 422, "action"),
        (client.get("/report"), 200, "No report yet"),
        (client.get("/report/report.html"), 404, "no report yet"),
        (client.get("/verdicts/0123456789abcdef.html"), 404, "no page for this dataset"),
        (client.get("/redoc"), 404, "Not Found"),
    ]:
        assert (response.status_code, text in response.text) == (status, True)
        assert response.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")


def test_off_loopback_a_token_is_made_and_demanded(serve):
    address, _, token = serve("--host", "0.0.0.0").partition("/?token=")
    with httpx.Client(base_url=f"http://127.0.0.1:{address.rpartition(':')[2]}", trust_env=False, timeout=60) as client:
        assert client.get("/report").status_code == 401
        assert client.get("/report", headers={"Authorization": f"Bearer {token}"}).status_code == 200


def test_a_taken_port_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in cli("serve", "--port", taken.getsockname()[1], status=1).stderr


def test_a_visitor_signs_in_and_sees_the_report_with_its_styles_and_images(workspace, serve, visit):
    def write(folder):
        (folder / "report.html").write_text(f'<style>h1 {{ color: red }}</style><h1>Recall</h1><img src="{DOT}">')
        return {}

    artifacts.ensure(workspace, artifacts.Spec(Report, 1, {}), write).make_current(workspace)
    page = visit(serve(token="open sesame") + "/report")
    page.get_by_label("Token").fill("open sesame")
    page.keyboard.press("Enter")
    report = page.frame_locator("iframe")
    expect(report.locator("h1")).to_have_css("color", "rgb(255, 0, 0)")
    expect(report.locator("img")).to_have_js_property("naturalWidth", 1)
    assert "token" not in page.url


def test_the_report_leads_to_the_gates_page(workspace, save_table, recipe_rows, serve, visit):
    import_path(workspace, save_table(recipe_rows(range(3))))
    key = flow.build(workspace).key
    write_report(workspace, evaluate(workspace, key, []).key)
    served = visit(serve() + "/report").frame_locator("iframe")
    for report in (served, visit(Report.require(workspace).page.as_uri())):
        report.get_by_role("link", name="results page").click()
        expect(report.locator("h1")).to_have_text(f"Quality gate: dataset {key}")
        expect(report.get_by_text("3 read, 3 kept")).to_be_visible()


def test_a_page_of_another_site_cannot_post(pantry, serve, visit, tmp_path):
    version = VocabularyVersion.current(pantry)
    (pantry.root / "dishlens.toml").write_text("[vocabulary]\nmax_size = 3\n")  # So that a build would show.
    (tmp_path / "index.html").write_text(f'<form method="post" action="{serve()}/api/build"><button>Go</button></form>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = visit(f"http://127.0.0.1:{other.server_port}/")
        page.click("button")
        expect(page.locator("body")).to_contain_text("other sites cannot post")
        other.shutdown()
    assert VocabularyVersion.current(pantry) == version
