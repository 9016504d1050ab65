"""List the commands in `--help` by the task that they serve."""

from typing import Any

from typer.core import TyperGroup

TASKS = {
    "to collect recipes": "import crawl extract reparse drop",
    "to curate ingredients": "vocab normalize parse",
    "to shape the dataset": "build accept rows diff audit exclude include exclusions export",
    "to make models": "features train tune finetune evaluate report promote rollback experiment",
    "to use models": "search caption find ingredients bundle",
    "to look after a workspace": "airflow verify gc forget",
}


class CommandsByTask(TyperGroup):
    """A command of no task is listed first, with those that a new user starts from."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        groups = {f"Commands {task}": names.split() for task, names in TASKS.items()}
        others = [name for name in self.commands if not any(name in names for names in groups.values())]
        width = max(map(len, self.commands))
        for title, names in {"Commands": others, **groups}.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(120)) for name in names])
