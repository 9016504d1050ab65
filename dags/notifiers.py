"""Who hears of a task that has failed for good."""

from airflow.providers.smtp.notifications.smtp import SmtpNotifier
from airflow.sdk import BaseNotifier, Context

from pipelines import notices
from pipelines.settings.airflow import AirflowSettings
from pipelines.workspace import Workspace


class WorkspaceNotifier(BaseNotifier):
    """Leaves a notice for `dishlens status`. It needs no set-up, so no failure goes unrecorded."""

    def notify(self, context: Context) -> None:
        task = context["ti"]
        cause = str(context.get("exception") or "it was killed, or its worker was lost")
        notices.record_failure(Workspace(), task.dag_id, task.run_id, task.task_id, cause)


def clear_notice(context: Context) -> None:
    task = context["ti"]
    notices.clear_failure(Workspace(), task.dag_id, task.task_id, task.run_id)


def failure_notifiers(settings: AirflowSettings) -> list[BaseNotifier]:
    if not settings.notify:
        return [WorkspaceNotifier()]
    mail = SmtpNotifier(
        to=list(settings.notify),
        subject="dishlens: {{ ti.dag_id }} failed at {{ ti.task_id }}",
        html_content="<p>Run {{ ti.run_id | e }} failed.</p><pre>{{ exception | default('') | e }}</pre>",
    )
    return [WorkspaceNotifier(), mail]
