"""The search page, its JSON routes and the Python calls, on a tiny trained workspace."""

import base64
import io
import json
import subprocess
import sys

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from parsel import Selector
from PIL import Image
from playwright.sync_api import expect

import dishlens
from dishlens.web.app import create_app
from dishlens.web.uploads import MAX_UPLOAD
from pipelines import flow
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.models.promote import promote_best
from pipelines.models.train import train_model
from pipelines.serving.bundle import write_bundle
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from tests.pipelines.conftest import COLOURS
from tests.pipelines.models.test_pretrained_models import tables
from tests.training.stand_ins import write_siglip

MARKUP = '<img src=x onerror="alert(1)"> soup'


@pytest.fixture
def train(workspace, dataset):
    return lambda name: train_model(workspace, DatasetVersion.require(workspace).key, name)


@pytest.fixture
def promoted(workspace, train):
    promote_best(workspace, [train(name).key for name in ("cca", "nearest")])


@pytest.fixture
def client(workspace):
    return TestClient(create_app(workspace), base_url="http://localhost")


def photo_of(food, kind="PNG", size=(96, 96), **options):
    pixels = COLOURS[food] + np.random.default_rng(1).normal(scale=25, size=(12, 12, 3))
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize(size).save(file, kind, **options)
    return file.getvalue()


def sideways(food, kind):
    """A tall photo as a phone stores it: on its side, with a note to turn it."""
    exif = Image.Exif()
    exif[274] = 6
    return photo_of(food, kind, (128, 96), exif=exif.tobytes())


def post(client, route, photo, **fields):
    return client.post(f"/api/{route}", files={"photo": photo}, data=fields)


def size_of(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2]))).size


def test_the_routes_answer_as_the_python_calls_do(client, workspace, promoted, train, tmp_path):
    train("san-cosine")
    (path := tmp_path / "dish.png").write_bytes(photo := photo_of("spinach"))
    found = post(client, "search", photo, top=3).json()
    matches = dishlens.search(str(path), np.int64(3), workspace=workspace.root)
    assert (found["model"], found["generated"]) == ("cca", False)
    assert [(each["id"], each["score"]) for each in found["results"]] == [(each.id, each.score) for each in matches]
    assert [each["ingredients"][0] for each in found["results"]] == ["spinach"] * 3
    shown = np.asarray(Image.open(io.BytesIO(client.get(found["results"][0]["photo"]).content)))
    assert shown.mean(axis=(0, 1)) == pytest.approx(COLOURS["spinach"], abs=15)

    title = dishlens.caption(photo, workspace=workspace.root)
    assert title.startswith("spinach soup")
    assert dishlens.caption(photo, model=title.model_version, workspace=workspace.root) == title
    origin = {"model": "nearest", "model_version": TrainedModel.current(workspace, "captions").key, "generated": False}
    assert post(client, "caption", photo).json() == {**origin, "dish": None, "caption": title}
    guesses = post(client, "ingredients", photo).json()["ingredients"]
    called = dishlens.ingredients(photo, workspace=workspace.root)
    assert guesses == [{"name": each.name, "probability": each.probability} for each in called]
    assert guesses[0]["name"] == "spinach"
    found = client.get("/api/find?words=lemon+soup&with=rice&without=milk，tofu&without=bacon&like=&top=9").json()
    wanted = dishlens.find("lemon soup", 9, with_="rice", without=["milk", "tofu", "bacon"], workspace=workspace.root)
    assert [each["id"] for each in found["results"]] == [each.id for each in wanted] != []
    explained = post(client, "explain", photo, recipe=matches[0].id).json()
    maps = dishlens.explain(path, matches[0].id, workspace=workspace.root)
    assert explained["model"] == "san-cosine"
    assert list(map(size_of, explained["layers"])) == [each.size for each in maps] == [(96, 96)] * 2


@pytest.mark.parametrize("kind", ["JPEG", "HEIF"])
def test_phone_photos_stand_upright(client, promoted, kind):
    assert size_of(post(client, "preview", sideways("lemon", kind)).json()["preview"]) == (96, 128)
    assert post(client, "search", sideways("lemon", kind)).json()["results"][0]["title"].startswith("lemon")


def test_new_models_and_datasets_need_no_restart(client, workspace, train, write_table, tmp_path):
    photo = photo_of("tomato")
    assert "No model yet" in client.get("/search").text
    assert "dishlens run" in post(client, "search", photo).json()["error"]
    for name in ("cca", "pls"):
        train(name).make_current(workspace, "retrieval")
        found = post(client, "search", photo, top=100).json()
        assert (found["model"], len(found["results"]), found["generated"]) == (name, 64, False)
    assert post(client, "search", photo, model="cca").json()["model"] == "cca"
    import_path(workspace, write_table(tmp_path / "more", ["train"] * 2, seed=7), ImportOptions(GENERATED_SOURCE))
    flow.build(workspace)
    found = post(client, "search", photo, top=100).json()
    assert (len(found["results"]), found["generated"]) == (66, True)
    assert 'class="warning">' in client.get("/search").text


def test_mistakes_get_a_message(client, promoted, train):
    photo = photo_of("tomato")
    recipe = post(client, "search", photo).json()["results"][0]["id"]
    assert "dishlens train san-cosine" in post(client, "explain", photo, recipe=recipe).json()["error"]
    train("san")
    for response, status, advice in [
        (post(client, "search", b"plain text"), 400, "not a photo"),
        (post(client, "search", b""), 400, "not a photo"),
        (post(client, "caption", photo[:-300]), 400, "cut off"),
        (post(client, "search", photo, top=0), 422, "top"),
        (post(client, "search", photo, tpo=3), 422, "tpo"),
        (post(client, "search?top=3", photo), 400, "-F top="),
        (post(client, "search", photo, model="nic"), 400, "Choose from"),
        (post(client, "search", photo, model="devise"), 409, "dishlens train devise"),
        (post(client, "explain", photo, recipe="none"), 400, "no recipe 'none'"),
        (client.post("/api/search", files={"photo": (None, "dish.jpg")}), 422, "photo=@FILE"),
        (client.post("/api/search", json={"photo": "dish.jpg"}), 422, "photo"),
        (client.get("/api/find?words=+&with=,"), 400, "Say what to find"),
        (client.get("/api/find?with=xqzzy"), 400, "xqzzy"),
        (client.get("/api/find?like=none"), 400, "no recipe 'none'"),
        (client.get("/api/find?words=soup&whitout=milk"), 422, "whitout"),
        (client.get("/api/recipes/none"), 404, "no such recipe"),
        (client.get("/api/recipes/none/photo"), 404, "no such recipe"),
    ]:
        assert (response.status_code, advice in response.json()["error"]) == (status, True), response.text


def test_an_upload_is_cut_off_at_the_limit_declared_or_not(serve):
    def parts():
        yield b'--edge\r\nContent-Disposition: form-data; name="photo"; filename="large.jpg"\r\n\r\n'
        yield from [bytes(2**20)] * (MAX_UPLOAD // 2**20 + 1)

    with httpx.Client(base_url=serve(), trust_env=False, timeout=60) as client:
        headers = {"Content-Type": "multipart/form-data; boundary=edge"}
        for content in (parts(), b"".join(parts())):
            response = client.post("/api/search", content=content, headers=headers)
            assert (response.status_code, "over 25 MiB" in response.json()["error"]) == (413, True)
        assert post(client, "preview", photo_of("lemon").ljust(MAX_UPLOAD - 1000, b"\0")).is_success


def test_the_openapi_document_has_the_public_routes_alone(client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = ("search", "caption", "ingredients", "explain", "find", "recipes/{id}", "recipes/{id}/photo")
    assert set(paths) == {f"/api/{route}" for route in routes}
    assert list(paths["/api/search"]["post"]["requestBody"]["content"]) == ["multipart/form-data"]


def test_python_ranks_a_table_as_it_now_is(workspace, promoted, tmp_path):
    for food in ("lemon", "blueberry"):
        (tmp_path / "mine.csv").write_text(f"id,title,ingredients\n1,Red,tomato\n2,{food},{food}\n")
        matches = dishlens.search(photo_of(food), recipes=tmp_path / "mine.csv", workspace=workspace.root)
        assert [match.title for match in matches] == [food, "Red"]


@pytest.mark.parametrize(
    ("photo", "top", "advice"),
    [("nowhere.jpg", 5, "check the path"), (None, 5, "path or its bytes"), (b"", -1, "at least 1"), (b"x", 5, "not a")],
)
def test_a_mistake_in_python_raises_the_exported_error(workspace, photo, top, advice):
    with pytest.raises(dishlens.DishlensError, match=advice):
        dishlens.search(photo, top, workspace=workspace.root)


def test_importing_dishlens_loads_nothing_else():
    code = "import sys, dishlens; print([name for name in sys.modules if name.startswith(('pipelines', 'numpy'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_visitor_drops_photos_and_tries_the_api(workspace, promoted, train, serve, visit, tmp_path):
    (table := tmp_path / "table").mkdir()
    (table / "dish.png").write_bytes(photo_of("tomato"))
    row = {"title": MARKUP, "image": "dish.png", "url": "javascript:alert(1)"}
    row |= {"ingredients": ["2 cups tomato"], "instructions": ["1. Chop.", MARKUP]}
    (table / "recipes.jsonl").write_text(json.dumps(row))
    import_path(workspace, table)
    flow.build(workspace)
    page = visit(serve() + "/search")

    page.set_input_files("#file", {"name": "IMG.HEIC", "mimeType": "", "buffer": sideways("lemon", "HEIF")})
    expect(page.locator("#preview")).to_have_js_property("naturalHeight", 128)
    expect(page.locator("#results h3").first).to_contain_text("lemon soup")
    expect(page.locator("#results img").first).to_have_js_property("naturalWidth", 96)
    expect(page.locator("#caption")).to_contain_text("lemon soup")
    expect(page.locator("#attention-note")).to_contain_text("dishlens train san-cosine")

    train("san-cosine")
    carry = """bytes => {
        const dropped = new DataTransfer();
        dropped.items.add(new File([new Uint8Array(bytes)], "dish.png"));
        return dropped;
    }"""
    page.dispatch_event("#answer", "drop", {"dataTransfer": page.evaluate_handle(carry, list(photo_of("tomato")))})
    page.get_by_label(f"Attention map for {MARKUP}").click()
    expect(page.locator("#attention-note")).to_have_text(f"Where san-cosine looks for {MARKUP}")
    expect(page.locator("#layers img")).to_have_count(2)
    expect(page.locator("#map-legend")).to_be_visible()
    expect(page.locator("#score-legend")).to_be_visible()

    before = page.locator("#answer").inner_text()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("#lines li")).to_have_text(["2 cups tomato"])
    expect(page.locator("#steps li")).to_have_text(["1. Chop.", MARKUP])
    expect(page.locator("#steps")).to_have_css("list-style-type", "none")
    expect(page.locator("a[href^=javascript]")).to_have_count(0)
    asked = []
    page.on("request", lambda request: request.method == "POST" and asked.append(request.url))
    page.go_back()
    expect(page.locator("#answer")).to_have_text(before, use_inner_text=True)
    assert asked == []
    page.go_back()  # To the first photo, whose map failed and is now drawn from its preview
    expect(page.locator("#attention-note")).to_contain_text("Where san-cosine looks for lemon soup")

    held = []
    page.route("**/api/preview", lambda route: held.append(route), times=1)
    page.set_input_files("#file", table / "dish.png")
    expect(page.locator("#sending")).to_contain_text("Sending dish.png")
    expect(page.locator("#answer")).to_be_hidden()
    held[0].continue_()
    expect(page.locator("#caption")).to_contain_text("soup")
    expect(page.locator("#sending")).to_be_hidden()

    for content, advice in ((b"plain text", "not a photo"), (bytes(MAX_UPLOAD + 1), "over 25 MiB")):
        (tmp_path / "wrong.jpg").write_bytes(content)
        page.set_input_files("#file", tmp_path / "wrong.jpg")
        expect(page.locator("#failure")).to_contain_text(advice)
        expect(page.locator("#answer")).to_be_hidden()

    page.get_by_role("link", name="API").click()
    page.locator("#caption [name=photo]").set_input_files(table / "dish.png")
    page.locator("#caption button").click()
    expect(page.locator("#caption output")).to_contain_text('"caption": "tomato soup')


def test_the_page_works_with_dual_and_titler(configure, dataset, tmp_path, train, serve, visit):
    for seed in range(20):  # Whether random weights see food in the photo is chance.
        workspace = configure(tables(*[write_siglip(tmp_path / f"siglip-{seed}", seed=seed)] * 2))
        titler = train_model(workspace, dataset, "titler")
        if dishlens.caption(photo_of("spinach"), model=titler.key, workspace=workspace.root).dish:
            break
    promote_best(workspace, [train_model(workspace, dataset, "dual").key, titler.key])
    train("san-cosine")
    page = visit(serve() + "/search")
    page.set_input_files("#file", {"name": "dish.png", "mimeType": "image/png", "buffer": photo_of("spinach")})
    expect(page.locator("#results-note")).to_have_text("Ranked by dual")
    expect(page.locator("#results h3").first).to_contain_text("spinach soup")
    expect(page.locator("#caption-note")).to_have_text("Title written by titler")
    expect(page.locator("#caption")).to_contain_text("spinach soup")
    expect(page.locator("#attention-note")).to_contain_text("Where san-cosine looks for spinach soup")
    expect(page.locator("#layers img")).to_have_count(2)
    expect(page.locator("#ingredients li").first).to_contain_text("spinach")

    page.get_by_label("Words").fill("lemon soup")
    page.get_by_label("Without").fill("rice, milk")
    page.keyboard.press("Enter")
    expect(page.locator("#results h3").first).to_contain_text("lemon soup")
    expect(page.locator("#photo")).to_be_hidden()
    assert page.url.endswith("/search?words=lemon+soup&without=rice%2C+milk")
    listed = page.locator("#results").inner_text()
    assert "rice" not in listed and "milk" not in listed
    title, link = (first := page.locator("#results h3 a").first).inner_text(), first.get_attribute("href")
    first.click()
    page.get_by_role("link", name="More like this").click()
    expect(page.locator("#like-title")).to_have_text(title)
    expect(page.locator("#results h3").first).to_contain_text("lemon soup")
    expect(page.locator(f"#results [href='{link}']")).to_have_count(0)
    page.go_back()
    page.go_back()
    expect(page.locator("#results")).to_have_text(listed, use_inner_text=True)
    expect(page.get_by_label("Without")).to_have_value("rice, milk")

    def doubt(route):  # An encoder of random weights cannot tell food from anything else.
        route.fulfill(json={"model": "titler", "dish": False, "caption": "Invoice soup"})

    page.route("**/api/caption", doubt)
    page.set_input_files("#file", {"name": "bill.png", "mimeType": "image/png", "buffer": photo_of("lemon")})
    expect(page.locator("#caption")).to_have_text("This does not look like a dish")
    expect(page.locator("#probable")).to_be_hidden()


def test_a_bundle_is_served_for_search_alone(workspace, promoted, tmp_path, contents):
    write_bundle(workspace, tmp_path / "bundle")
    before = contents(tmp_path / "bundle")
    client = TestClient(create_app(Workspace(tmp_path / "bundle")), base_url="http://localhost")
    home = Selector(client.get("/").text)
    assert home.css("nav a::attr(href)").getall() == ["/search", "/docs"]
    assert home.css("#attention") and not home.css("[data-maps]")
    best = post(client, "search", photo_of("lemon")).json()["results"][0]
    for path in (best["photo"], f"/recipes/{best['id']}", f"/api/find?like={best['id']}", "/docs"):
        assert client.get(path).status_code == 200
    for path in ("/vocabulary", "/decisions", "/report", "/api/queue", "/api/decisions", "/api/undo", "/api/build"):
        assert {client.request(method, path).status_code for method in ("GET", "POST")} == {404}
    assert contents(tmp_path / "bundle") == before
