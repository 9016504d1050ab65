"""The built-in sources, from their mirrors to a dataset, in real Airflow."""

import pandas as pd

from dishlens import airflow
from pipelines.store.kinds import DatasetVersion
from tests.crawlers.mirrors import Archive, go_cooking, yummly_page
from tests.crawlers.sites import Site, photo


def test_go_cooking_and_yummly_reach_one_dataset_with_their_photos(workspace):
    with Site() as xiachufang, Site() as wayback:
        go_cooking(xiachufang, [1, 2, 3])
        Archive(wayback).add(4, yummly_page(4, related=[5]))
        (workspace.root / "dishlens.toml").write_text(
            "airflow = {retries = 0}\n"
            f'[sources.xiachufang]\nbase_url = "{xiachufang.url}"\n[sources.yummly]\nbase_url = "{wayback.url}"\n'
        )
        variables = airflow.environment(workspace, inherit=False)
        airflow.migrate(variables)
        airflow.run_dag(workspace, variables, "refresh_dataset")

    dataset = pd.read_parquet(DatasetVersion.current(workspace).path / "recipes.parquet")
    assert {(row.source, row.title): (workspace.root / row.photo).read_bytes() for row in dataset.itertuples()} == {
        **{("xiachufang", f"第{number}道菜"): photo(number) for number in (1, 2, 3)},
        **{("yummly", f"Dish {number}"): photo(str(number)) for number in (4, 5)},
    }
