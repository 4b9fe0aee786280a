"""What each annotation tool's export looks like."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from dissensus.reading.exports import qualtrics, reshaping
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading


class Tool(NamedTuple):
    """Columns are named by regular expressions, in any letter case; nested fields with dots.

    Where a role has several, with spaces between them, the first that fits a column counts.
    """

    name: str
    source: str  # the documentation or code that the entry follows
    marks: tuple[str, ...]  # each must fit a column, or column=value for one of its first values
    item: str = ""
    annotator: str = ""
    text: str = ""  # the columns that may be the text
    answers: str = ""  # the columns that may be the rating
    unfinished: Mapping[str, Mapping[str, str]] = {}  # why a row is no rating: column -> value
    # Gives the table that the entry describes, or None if the file is no such export after all.
    reshape: Callable[[Table, Reading], Table | None] | None = None
    shape: str | None = None
    fields: str = ""  # the prefix of the columns that together are the text


_PRODIGY = Tool(
    "Prodigy",
    "https://prodi.gy/docs/api-interfaces",
    marks=("_input_hash", "answer=(accept|reject|ignore)"),
    item="_input_hash",
    annotator="_annotator_id _session_id",
    text="text",
    answers="answer",
    unfinished={"ignored in Prodigy": {"answer": "ignore"}},
)
_APPEN_OWN = "(?!_|orig_).*(?<!_gold)(?<!_gold_reason)"
_LABEL_STUDIO_OWN = "(?!(annotation_id|lead_time|created_at|updated_at|agreement)$).*"
_LIMESURVEY_OWN = (
    "(?!(submitdate|lastpage|startlanguage|seed|token|startdate|datestamp|ipaddr|refurl"
    r"|interviewtime|groupTime\d+|.*Time)$).*"
)

TOOLS = (
    Tool(
        "the LeWiDi shared tasks",
        "https://github.com/Le-Wi-Di/le-wi-di.github.io",
        marks=(r"text(\..*)?", r"annotations(\..*)?", "annotators", "annotation task|soft_label.*"),
        item="id",
        annotator="annotators",
        answers="annotations",  # soft_label is rounded
        reshape=reshaping.lewidi,
        shape="list",
        fields="text.",
    ),
    Tool(
        "JUDGE-BENCH",
        "https://github.com/dmg-illc/JUDGE-BENCH",
        marks=(r"annotations\..*\.individual_human_scores",),
        item="id",
        text=r"instance(\..*)?",
        answers=r".*\.individual_human_scores",
        shape="list",
        fields="instance.",
    ),
    Tool(
        "Label Studio; drafts and predictions are not read",
        "https://labelstud.io/guide/task_format.html",
        marks=(r"data\..*", "annotations|completions"),
        item="task",
        annotator="completed_by",
        text=r"data\..*",
        answers=r"result\..*",
        unfinished={
            "cancelled in Label Studio": {"status": "cancelled"},
            "exported twice": {"status": "again"},
        },
        reshape=reshaping.label_studio,
    ),
    Tool(
        "Label Studio, as CSV or JSON-MIN",
        "https://github.com/HumanSignal/label-studio-sdk, converter/exports/csv2.py",
        marks=("annotation_id", "annotator(\\..*)?", "lead_time|created_at"),
        item="id",
        annotator=r"annotator annotator\.id",
        text=_LABEL_STUDIO_OWN,
        answers=_LABEL_STUDIO_OWN,
        reshape=reshaping.label_studio_flat,
    ),
    Tool(
        "MTurk",
        "https://docs.aws.amazon.com/AWSMechTurk/latest/AWSMturkAPI/"
        "ApiReference_AssignmentDataStructureArticle.html",
        marks=("HITId", "WorkerId", "AssignmentStatus"),
        item="HITId",
        annotator="WorkerId",
        text=r"Input\..*",
        answers=r"Answer\..*",
        # Work that is marked in Reject has not been uploaded as rejected yet.
        unfinished={"rejected on MTurk": {"AssignmentStatus": "rejected", "Reject": ".+"}},
        reshape=reshaping.mturk,
    ),
    Tool(
        "MTurk, without the workers' columns",
        "https://docs.aws.amazon.com/AWSMechTurk/latest/RequesterUI/ReviewingResults.html",
        marks=(r"Input\..*", r"Answer\..*"),
        item=r"HITId Input\..*id",
        annotator="WorkerId",
        text=r"Input\..*",
        answers=r"Answer\..*",
    ),
    Tool(
        "Qualtrics",
        "https://www.qualtrics.com/support/survey-platform/data-and-analysis-module/data/"
        "download-data/understanding-your-dataset/",
        marks=(r".*=\{\s*.ImportId.*|(ResponseId|V1)=Response ?ID",),
        annotator=r"Response\s?Id|_recordId",
        unfinished={
            "a preview, test or spam": {
                r"Status|Response\sType": "(1|2|8|9|12|17|40)(.0)?|.*(preview|test|spam).*"
            }
        },
        reshape=qualtrics.survey,
        shape="survey",
    ),
    Tool(
        "Toloka",
        "https://github.com/Toloka/toloka-kit, src/client/assignment.py",
        marks=("INPUT:.*", "OUTPUT:.*", "ASSIGNMENT:.*"),
        item="ASSIGNMENT:task_id",
        annotator="ASSIGNMENT:(worker|user)_id",
        text="INPUT:.*",
        answers="OUTPUT:.*",
        unfinished={
            "rejected, skipped or expired on Toloka": {
                "ASSIGNMENT:status": "rejected|skipped|expired"
            }
        },
    ),
    Tool(
        "Appen",
        "Guide to Reports, article 202703075 of Appen's Success Center",
        marks=("_unit_id", "_worker_id"),
        item="_unit_id",
        annotator="_worker_id",
        text=_APPEN_OWN,
        answers=_APPEN_OWN,
        unfinished={"tainted on Appen": {"_tainted": "true|1"}},
    ),
    _PRODIGY._replace(  # a choice among options
        marks=(*_PRODIGY.marks, "accept"),
        answers="accept",
        unfinished={**_PRODIGY.unfinished, "rejected in Prodigy": {"answer": "reject"}},
    ),
    _PRODIGY,
    Tool(
        "Argilla; suggestions are not read",
        "https://github.com/argilla-io/argilla, argilla/records/_io/_generic.py",
        marks=(
            r""".*\.responses\.users|responses\..*=\[.*["']user_id["'].*"""
            r"""|.*=\[(?=.*["']user_id["'])(?=.*["']values?["'])(?=.*["']status["']).*""",
        ),
        item="id external_id",
        annotator="user_id",
        text=r"fields\..*",
        answers=r".*\.value",
        unfinished={"discarded or a draft in Argilla": {"response_status": "discarded|draft"}},
        reshape=reshaping.argilla,
    ),
    Tool(
        "Potato",
        "https://github.com/davidjurgens/potato",
        marks=("instance_id|id", r".+:::.+|label_annotations\..*"),
        item="instance_id id",
        annotator="user user_id",
        text="displayed_text",
        answers=r"label_annotations\..* .+:::.+",
        reshape=reshaping.potato,
    ),
    Tool(
        "Potato, with a column for each level",
        "https://github.com/davidjurgens/potato",
        marks=("instance_id", "user_id", r".+\.(.+)=\1"),
        item="instance_id",
        annotator="user_id",
        reshape=reshaping.level_columns,
    ),
    Tool(
        "LimeSurvey",
        "https://www.limesurvey.org/manual/Exporting_results",
        marks=("id", "submitdate", "lastpage"),
        annotator="id",
        answers=_LIMESURVEY_OWN,
        shape="survey",
    ),
    Tool(
        "doccano, whose annotator is the file's name",
        "https://github.com/doccano/doccano, backend/data_export/celery_tasks.py",
        marks=("id", "text", "label", "Comments"),
        item="id",
        annotator="member",
        text="text",
        answers="label",
        reshape=reshaping.doccano,
    ),
)
