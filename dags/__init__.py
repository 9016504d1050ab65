"""Airflow DAGs: order, schedules, retries and queues."""
