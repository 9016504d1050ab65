import httpx
from prometheus_client.parser import text_string_to_metric_families

NAME = 'a"b\\c'


def test_metrics_tell_of_problems_and_need_the_token(workspace, dataset, configure, serve):
    with httpx.Client(base_url=serve(token="secret").partition("/?")[0], trust_env=False, timeout=60) as client:

        def scrape():
            text = client.get("/metrics", headers={"Authorization": "Bearer secret"}).raise_for_status().text
            samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
            return {(each.name.removeprefix("dishlens_"), *each.labels.values()): each.value for each in samples}

        assert (client.get("/healthz").status_code, client.get("/metrics").status_code) == (200, 401)
        values = scrape()
        assert sum(value for key, value in values.items() if key[0] == "dataset_rows") == 64
        assert {value for key, value in values.items() if key[0] == "problems"} == {0}
        configure(f"[sources.'{NAME}']\nspider = 'yummly'")
        assert (scrape()["problems", "uncollected"], scrape()["source_collected_timestamp_seconds", NAME]) == (1, 0)
        configure("[sources")
        assert scrape()["problems", "settings"] == 1
        (workspace.root / "workspace.json").unlink()
        assert client.get("/healthz").status_code == 503
