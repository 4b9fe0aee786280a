"""`snakemake --logger dissensus`: the log as `dissensus run` reads it.

Snakemake finds a logger plugin by this package's name. Warnings and errors are printed as usual,
progress is printed as events in JSON, and all else is left to Snakemake's own log file. Every
call of Snakemake imports its plugins, so this one imports nothing from dissensus.
"""

import json
import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

EVENT_MARK = "\x1e"  # starts each event


class LogHandler(LogHandlerBase):
    """Takes the place of Snakemake's output to the terminal."""

    writes_to_stream, writes_to_file = True, False
    has_filter, has_formatter, needs_rulegraph = True, False, False

    def __post_init__(self) -> None:
        self._rule_of_job: dict[int, str] = {}

    def emit(self, record: logging.LogRecord) -> None:
        """Print a record, if it is a complaint or tells of progress."""
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.RUN_INFO:
                jobs = {rule: count for rule, count in fields["stats"].items() if rule != "total"}
                _report(planned=jobs)
            case LogEvent.JOB_INFO:
                self._rule_of_job[fields["jobid"]] = fields["rule_name"]
            case LogEvent.JOB_FINISHED:
                _report(finished=self._rule_of_job.get(fields["job_id"]))
            case LogEvent.PROGRESS:
                _report(done=fields["done"], total=fields["total"])
            case _ if record.levelno >= logging.WARNING:
                print(self.format(record), file=sys.stderr, flush=True)


def _report(**event: object) -> None:
    # In one write, so that no job's output can land within the line.
    sys.stderr.write(f"{EVENT_MARK}{json.dumps(event)}\n")
    sys.stderr.flush()
