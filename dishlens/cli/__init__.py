"""The `dishlens` command. Each command imports its stage when it runs, so that the others start fast."""

import gc
import io
import logging
import os
import sqlite3
import sys
from typing import Annotated, NoReturn

import typer

from dishlens.cli import audit, crawl, data, dataset, flow, forget, models, search, serve, studies, upkeep, vocab
from dishlens.cli.common import WorkspaceOption, plain
from dishlens.cli.help import CommandsByTask
from pipelines.errors import DishlensError

app = typer.Typer(cls=CommandsByTask, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (flow, data, dataset, audit, crawl, vocab, models, search, studies, serve, upkeep, forget):
    app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"dishlens {version('dishlens')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    workspace: WorkspaceOption = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Build recipe and photo datasets, and train models that find a photo's recipe and write its title."""
    if workspace:
        os.environ["DISHLENS_WORKSPACE"] = str(workspace)


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return plain(("Warning: " if record.levelno == logging.WARNING else "") + super().format(record))


class _StandardError(logging.Handler):
    """Looks `sys.stderr` up for each line, as a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def _log_to_standard_error() -> None:
    handler = _StandardError()
    handler.setFormatter(_PlainFormatter())
    for package in ("crawlers", "dishlens", "ingredient_normalization", "pipelines", "training"):
        logger = logging.getLogger(package)
        logger.handlers = [handler]
        logger.setLevel(logging.INFO)
        logger.propagate = False


def _fail(message: str, status: int = 1) -> NoReturn:
    print(plain(f"Error: {message}"), file=sys.stderr)
    sys.exit(status)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results are UTF-8, also under cron's ASCII locale.
        sys.stdout.reconfigure(encoding="utf-8")
    _log_to_standard_error()
    gc.set_threshold(20_000)  # Fewer collections, each of which walks the many objects of the loaded libraries
    try:
        app(prog_name="dishlens")
    except DishlensError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:  # A full disk or a forbidden folder is the user's to mend, so no traceback.
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except MemoryError:
        _fail("There is not enough memory for this. Free some, or raise the limit.")
    except sqlite3.OperationalError as error:
        _fail(f"The workspace's raw data cannot be read or written: {error}.")
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            _fail(f"The workspace's raw data is damaged ({error}). `dishlens verify` names the file to restore.")
        raise
