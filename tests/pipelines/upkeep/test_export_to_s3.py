"""Against SeaweedFS, a real S3 server, on loopback."""

import json
import shutil
import subprocess
from contextlib import suppress

import pytest
from pyarrow.fs import LocalFileSystem, S3FileSystem, copy_files

from tests.dags.processes import free_ports, kill_family, wait_for

KEY, SECRET = "tester", "not/a+secret"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS is not installed")
    folder = tmp_path_factory.mktemp("s3")
    user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = "-ip=127.0.0.1 -dir=. -s3 -s3.config=users.json -s3.port.iceberg=0 -master.telemetry=false"
    options += " -master.volumeSizeLimitMB=16 -volume.max=50 -filer.localSocket=filer.sock -s3.localSocket=s3.sock"
    command = ["weed", "server", *options.split(), *(f"-{name}={port}" for name, port in ports.items())]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    address = f"http://127.0.0.1:{ports['s3.port']}"

    def connect():
        assert process.poll() is None, "SeaweedFS has stopped."
        with suppress(OSError):
            keys = {"access_key": KEY, "secret_key": SECRET, "region": "us-east-1"}
            store = S3FileSystem(**keys, endpoint_override=address, allow_bucket_creation=True)
            store.create_dir("bucket")
            store.open_output_stream("bucket/ready").close()
            return store

    try:
        with pytest.MonkeyPatch.context() as patch:
            variables = {"ENDPOINT_URL": address, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
            for name, value in {**variables, "REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}.items():
                patch.setenv(f"AWS_{name}", value)
            yield wait_for(connect, "SeaweedFS")
    finally:
        kill_family(process.pid)


def test_an_export_to_s3_is_the_same_as_one_to_a_folder(server, dataset, cli, contents, tmp_path):
    result = json.loads(cli("export", "s3://bucket/my recipes/", "--json").stdout)
    assert (result["path"], result["rows"]) == ("s3://bucket/my recipes/", 64)
    cli("export", tmp_path / "local")
    for folder in ("fetched", "fetched/data"):
        (tmp_path / folder).mkdir()
    copy_files(
        "bucket/my recipes", tmp_path / "fetched", source_filesystem=server, destination_filesystem=LocalFileSystem()
    )
    assert contents(tmp_path / "fetched") == contents(tmp_path / "local")
    assert "is not empty" in cli("export", "s3://bucket/my recipes", status=2).stderr


def test_a_failed_export_leaves_the_place_free(server, workspace, dataset, cli):
    data = (photo := max(workspace.root.glob("photos/*/*"))).read_bytes()
    photo.write_bytes(b"damaged")
    assert "dishlens verify" in cli("export", "s3://bucket/second", status=1).stderr
    photo.write_bytes(data)
    assert "Exported 64" in cli("export", "s3://bucket/second").stdout


def test_a_refusal_names_its_cause_and_hides_the_password(server, dataset, cli):
    assert "no-such-bucket" in cli("export", "s3://no-such-bucket/recipes", status=1).stderr
    message = cli("export", "s3://tester:hunter2@bucket/third", status=1).stderr
    assert "s3://tester:***@bucket/third failed" in message and "hunter2" not in message
