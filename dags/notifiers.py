"""Who hears of a failure: the workspace of each task that has failed for good, and the mail's readers of each run."""

from collections.abc import Sequence

from airflow.providers.smtp.notifications.smtp import SmtpNotifier
from airflow.sdk import BaseNotifier, Context

from pipelines.store.workspace import Workspace
from pipelines.upkeep import notices

MAIL = """\
<p>The run {{ run_id | e }} of {{ dag_id }} failed.</p>
{% for failure in failures %}<p>{{ failure.task | e }}:</p><pre>{{ failure.cause | e }}</pre>{% endfor %}
<p><code>dishlens status</code> lists what has failed, and Airflow's web UI has the logs.</p>
"""


class WorkspaceNotifier(BaseNotifier):
    """Leaves a notice for `dishlens status`. It needs no set-up, so no failure goes unrecorded."""

    def notify(self, context: Context) -> None:
        error = context.get("exception")
        cause = (str(error) or repr(error)) if error else "It was killed, or its worker was lost."
        notices.record_failure(Workspace(), _task_run(context), cause)


class MailNotifier(SmtpNotifier):
    """One mail for a failed run, with the notices that its tasks left, however many shards failed."""

    def __init__(self, addresses: Sequence[str]) -> None:
        super().__init__(to=list(addresses), subject="dishlens: {{ dag_id }} failed", html_content=MAIL)

    def __call__(self, context: Context) -> None:
        dag, run = context["dag"].dag_id, context["run_id"]
        failures = [each for each in notices.failures(Workspace()) if (each["dag"], each["run"]) == (dag, run)]
        # Not the whole context: under `airflow dags test`, its DAG is a serialised one that cannot render templates.
        super().__call__({"dag_id": dag, "run_id": run, "failures": failures})


def clear_notice(context: Context) -> None:
    notices.clear_failure(Workspace(), _task_run(context))


def _task_run(context: Context) -> notices.TaskRun:
    task = context["ti"]
    return notices.TaskRun(task.dag_id, task.run_id, task.task_id, task.map_index)
