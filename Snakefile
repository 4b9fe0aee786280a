import shlex
import sys

from dissensus import InputError
from dissensus.config import check_paths, parse_study
from dissensus.wiring import RUN, Wiring, settings

# parse_study puts config.yaml behind what --configfile and --config give.
ORIGIN = ", ".join(map(str, workflow.overwrite_configfiles or [])) or "config.yaml"
try:
    STUDY = parse_study(config, ORIGIN)
    check_paths(STUDY, ORIGIN)
except InputError as error:
    print(error, file=sys.stderr)
    sys.exit(2)

PLAN = Wiring(STUDY)
# A shell call starts faster than `script:`, and a reinstall does not make its outputs stale.
STAGE = f"{shlex.quote(sys.executable)} -P -X utf8 -m dissensus.stages"
NAME = r"[A-Za-z0-9][\w.-]*"


wildcard_constraints:
    dataset=NAME,
    encoder=NAME,
    model=NAME,
    label=r"\w+",
    loss=r"\w+",
    seed=r"\d+",


# Each rule's `version` goes up when its stage's output changes: Snakemake cannot see into src/.
include: "workflow/rules/download.smk"
include: "workflow/rules/read.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/embed.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        rules.metric_tables.output,
        rules.temperature_tables.output,
        rules.significance_tables.output,
        rules.dataset_table.output,
        PLAN.each(*ALL_FIGURES),
