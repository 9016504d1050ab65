"""Settings of the DAGs."""

import os
from contextlib import suppress
from datetime import datetime

from pydantic import Field, HttpUrl, field_validator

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
    retrain_share: float = Field(
        default=0.05, ge=0, le=1, description="`retrain` trains once this share of the recipes came, went or changed."
    )
    retrain_days: float = Field(default=30, ge=0, description="After this long, any change is enough for `retrain`.")
    stale_days: float | None = Field(
        default=None,
        gt=0,
        le=3650,
        description="When a source that has not been collected is stale. By default, after two missed refreshes.",
    )
    notify: tuple[str, ...] = Field(default=(), description="Addresses that get a mail for each fault.")
    webhooks: tuple[HttpUrl, ...] = Field(
        default=(),
        description="Slack's or other webhooks that hear of each fault, beside $DISHLENS_WEBHOOKS.",
    )

    @property
    def all_webhooks(self) -> list[str]:
        return [*map(str, self.webhooks), *os.environ.get("DISHLENS_WEBHOOKS", "").split()]

    def refresh_after(self, time: datetime) -> datetime | None:
        from croniter import CroniterBadDateError, croniter

        with suppress(CroniterBadDateError):  # Such as 30 February
            return None if self.refresh_schedule == NEVER else croniter(self.refresh_schedule, time).get_next(datetime)
        return None

    @field_validator("refresh_schedule", "curation_schedule")
    @classmethod
    def _require_cron(cls, schedule: str) -> str:
        from croniter import croniter

        if schedule != NEVER and not croniter.is_valid(schedule):
            raise ValueError(f'{schedule!r} is no schedule; write a cron line such as "0 3 * * 1", "@daily" or "never"')
        return schedule
