"""Settings of the DAGs."""

from pydantic import Field, field_validator

from pipelines.settings.base import Section

NEVER = "never"


class AirflowSettings(Section):
    refresh_schedule: str = Field(
        default="@weekly", description="When `refresh_dataset` runs: a cron line in UTC, or `never`."
    )
    curation_schedule: str = Field(default="*/10 * * * *", description="When `apply_curation` looks for new decisions.")
    retries: int = Field(default=2, ge=0, le=20, description="How often a failed task is tried again.")
    retry_seconds: float = Field(
        default=30, gt=0, le=3600, description="The wait before the first retry. Each doubles it."
    )
    timeout_hours: float = Field(
        default=12, gt=0, le=23, description="The longest that a task may run. A retry resumes it."
    )
    notify: tuple[str, ...] = Field(default=(), description="Addresses that get a mail when a run fails.")

    @field_validator("refresh_schedule", "curation_schedule")
    @classmethod
    def _require_cron(cls, schedule: str) -> str:
        from croniter import croniter

        if schedule != NEVER and not croniter.is_valid(schedule):
            raise ValueError(f'{schedule!r} is no schedule; write a cron line such as "0 3 * * 1", "@daily" or "never"')
        return schedule
