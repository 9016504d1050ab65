"""Who hears of a failure: the workspace, of each task that has failed for good; and people, once for each fault."""

import html
import json
import os
from functools import partial

from airflow.providers.http.notifications.http import HttpNotifier
from airflow.providers.smtp.notifications.smtp import SmtpNotifier
from airflow.sdk import BaseNotifier, Context

from pipelines.flow import clear_earlier_failures
from pipelines.settings.airflow import AirflowSettings
from pipelines.store import notices
from pipelines.store.notices import Notice
from pipelines.store.workspace import Workspace

ADVICE = "`dishlens status` lists what has failed, and Airflow's web UI has the logs."
MAIL = """\
{% for each in failures %}<p>{{ each.task | e }} {{ each.item | e }} failed in the run {{ each.run | e }}:</p>
<pre>{{ each.cause | e }}</pre>{% endfor %}
<p>{{ advice | e }}</p>
"""
LONGEST_CAUSE = 1500  # Chat services refuse long messages.
CONNECTION = "dishlens_webhook"


class WorkspaceNotifier(BaseNotifier):
    """Leaves a notice for `dishlens status`. It needs no set-up, so no failure goes unrecorded."""

    def notify(self, context: Context) -> None:
        error = context.get("exception")
        cause = (str(error) or repr(error)) if error else "It was killed, or its worker was lost."
        notices.record_failure(Workspace(), _task_run(context), cause)


class PeopleNotifier(BaseNotifier):
    """At the end of any run, sends the notices that are news. So one that could not be sent is tried again."""

    def __init__(self, settings: AirflowSettings) -> None:
        super().__init__()
        self._settings = settings

    def __call__(self, *_: object) -> None:
        self.notify({})  # Under `airflow dags test`, the context's DAG is a serialised one that renders no template.

    def notify(self, context: Context) -> None:
        channels = {url: partial(_post, url) for url in self._settings.all_webhooks}
        if addresses := self._settings.notify:
            channels["mail"] = partial(_mail, list(addresses))
        for channel, send in channels.items():
            try:
                notices.tell(Workspace(), channel, send)
            except Exception as error:  # One channel that is down must not silence the others.
                self.log.error("A notice could not be sent (%s). The next run tries again.", type(error).__name__)


def clear_notice(context: Context) -> None:
    notices.clear_failure(workspace := Workspace(), succeeded := _task_run(context))
    clear_earlier_failures(workspace, succeeded.task)


def _mail(addresses: list[str], failures: list[Notice]) -> None:
    notifier = SmtpNotifier(to=addresses, subject="{{ headline }}", html_content=MAIL)
    notifier({"headline": _subject(failures), "failures": failures, "advice": ADVICE})


def _post(url: str, failures: list[Notice]) -> None:
    """As Slack's incoming webhooks take it. Escaping its three control characters keeps a cause from calling anyone."""
    causes = (f"{notices.name_work(each)}: {each['cause'][:LONGEST_CAUSE]}" for each in failures)
    text = html.escape("\n".join([_subject(failures), *causes, ADVICE]), quote=False)
    os.environ[f"AIRFLOW_CONN_{CONNECTION.upper()}"] = json.dumps({"conn_type": "http", "host": url})
    HttpNotifier(http_conn_id=CONNECTION, json={"text": text}, extra_options={"timeout": 30}).notify({})


def _subject(failures: list[Notice]) -> str:
    return f"dishlens: {' and '.join(sorted({each['dag'] for each in failures}))} failed"


def _task_run(context: Context) -> notices.TaskRun:
    task = context["ti"]
    return notices.TaskRun(task.dag_id, task.run_id, task.task_id, task.map_index, str(context.get("model", "")))
