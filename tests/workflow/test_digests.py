"""The table of edits: which jobs each makes stale by itself. Jobs that follow those rerun too."""

import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from dissensus.core import code_digest
from dissensus.core.errors import InputError
from dissensus.study.parsing import parse_study
from dissensus.training.encoders.embeddings import cache_name
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.workflow import jobs, tracking
from dissensus.workflow.plan import Plan

USERS_MODULES = {
    "mine.py": """
import helpers.more
from registry import FUNCTIONS, register

LOSSES = {"a": dict(power=2), "b": dict(power=3)}
WEIGHT = 1
WEIGHT = 2


@register
def gap(logits, target):
    return logits.softmax(1) - target


def squares(logits, target):
    '''A docstring.'''
    from late import offset

    return FUNCTIONS["gap"](logits, target).pow(LOSSES["a"]["power"]).sum(1) * WEIGHT + offset
""",
    "registry.py": "FUNCTIONS = {}\n\ndef register(f):\n    FUNCTIONS[f.__name__] = f",
    "late.py": "offset = 5",
    "helpers/__init__.py": "STARTED = 6",
    "helpers/more.py": "from .deep import FACTOR",
    "helpers/deep.py": "FACTOR = 7",
    "unrelated.py": "NEVER_IMPORTED = 8",
}
BINARY, CRAMER, OWN = CONDITIONS = [
    "binary_hard/bce",
    "likert_soft/cramer",
    "likert_soft/mine:squares",
]
SCORING = ["metrics", "export", "report"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy of our package, and beside it a user's modules."""
    folder = tmp_path_factory.mktemp("digests")
    shutil.copytree(
        code_digest.PACKAGE, folder / "dissensus", ignore=shutil.ignore_patterns("*.pyc")
    )
    for name, source in USERS_MODULES.items():
        (folder / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "own" / name).write_text(source)
    return folder


@pytest.fixture(params=["in loss_folder"])
def states(request, folder, monkeypatch):
    """A function that gives each job's tracked state, as the files now stand."""
    monkeypatch.setattr(code_digest, "PACKAGE", folder / "dissensus")
    if request.param == "on the path":
        monkeypatch.syspath_prepend(folder / "own")
    own_folder = folder / ("own" if request.param == "in loss_folder" else "elsewhere")
    plan = Plan(parse_study({"conditions": CONDITIONS, "loss_folder": str(own_folder)}))
    block = {"dataset": "vader", "encoder": "sbert"}
    studied = {
        "read": (jobs.READ, block),
        "embed": (jobs.EMBED, block),
        "metrics": (jobs.analysis("metrics"), block),
        "export": (jobs.EXPORT, block),
        "figure": (jobs.FIGURE, block | {"figure": "temperature"}),
        "report": (jobs.REPORT, {}),
    }
    for condition in CONDITIONS:
        label, loss = condition.split("/")
        studied[condition] = (
            jobs.TRAIN,
            block | {"model": "mlp", "label": label, "loss": loss, "seed": 0},
        )

    def states():
        tracking._code_digest.cache_clear()
        tracking._package_digest.cache_clear()
        weights = Pretrained(model="m", revision="", local=True, precision="float32")
        return {"vectors": cache_name(open_encoder("text", weights))} | {
            name: tracking.tracked_state(job, plan, SimpleNamespace(**wildcards))
            for name, (job, wildcards) in studied.items()
        }

    yield states
    tracking._code_digest.cache_clear()
    tracking._package_digest.cache_clear()


@contextmanager
def edited(path, old, new):
    source = path.read_text()
    assert source.count(old) == 1
    path.write_text(source.replace(old, new))
    try:
        yield
    finally:
        path.write_text(source)


def made_stale(states, path, old, new):
    before = states()
    with edited(path, old, new):
        return {name for name, state in states().items() if state != before[name]}


OUR_EDITS = {
    "a loss": ("core/losses.py", "_cdf_gap(logits, target).square()", "target.square()", [CRAMER]),
    "a loss that is not used": ("core/losses.py", "target).abs()", "target).abs().sqrt()", []),
    "a label": ("core/labels.py", "np.eye(2)[", "np.eye(2, 2)[", [BINARY, *SCORING, "figure"]),
    "the optimiser": ("training/optimiser.py", "fused=True", "fused=False", CONDITIONS),
    "another kind of model": ("training/linear.py", '"L-BFGS-B"', '"BFGS"', []),
    "a metric": ("stats/metrics.py", "s.q).sum(1) / 2", "s.q).sum(1)", [*SCORING, "figure"]),
    "a figure": ("study/analyses/temperature.py", '"Temperature T"', '"T"', ["figure", "report"]),
    "the encoder": ("training/encoders/text.py", "size *= 4", "size *= 2", ["embed", "vectors"]),
    "a docstring": ("core/losses.py", '"""Cross-entropy."""', '"""The usual."""  # so', []),
    "an error that is built apart": (
        "training/encoders/pretrained.py",
        "It is gated",
        "It is locked",
        [],
    ),
    "an error that is raised": (
        "training/encoders/devices.py",
        "on a single item",
        "on one item",
        [],
    ),
    "a variable of an error": ("core/scale.py", '"is not on"', '"is off"', []),
    "a printed line": ("workflow/stages/embed.py", "were cut to", "were shortened to", []),
    "when an error is raised": (
        "training/encoders/devices.py",
        "len(rows) == 1",
        "len(rows) < 3",
        None,
    ),
}


@pytest.mark.parametrize("name", OUR_EDITS)
def test_what_an_edit_to_our_code_makes_stale(name, states, folder):
    path, old, new, expected = OUR_EDITS[name]
    stale = made_stale(states, folder / "dissensus" / path, old, new)
    assert stale == set(
        ["embed", "vectors", "export", *CONDITIONS] if expected is None else expected
    )


USERS_EDITS = {
    "an entry of a table named as ours is": ("mine.py", "power=2", "power=4", True),
    "a function behind a decorator": (
        "mine.py",
        "softmax(1) - target",
        "softmax(1) + target",
        True,
    ),
    "two assignments swapped": (
        "mine.py",
        "WEIGHT = 1\nWEIGHT = 2",
        "WEIGHT = 2\nWEIGHT = 1",
        True,
    ),
    "a helper that a function imports": ("late.py", "5", "9", True),
    "a package that an import runs": ("helpers/__init__.py", "6", "9", True),
    "a relative import": ("helpers/deep.py", "7", "9", True),
    "a module that is not imported": ("unrelated.py", "8", "9", False),
    "a docstring and a comment": ("mine.py", "A docstring.'''", "Another.'''  # so", False),
}


@pytest.mark.parametrize("states", ["in loss_folder", "on the path"], indirect=True)
@pytest.mark.parametrize("name", USERS_EDITS)
def test_what_an_edit_to_a_users_code_makes_stale(name, states, folder):
    path, old, new, counts = USERS_EDITS[name]
    assert made_stale(states, folder / "own" / path, old, new) == ({OWN} if counts else set())


def test_a_loss_of_ours_that_a_users_loss_calls_counts(states, folder):
    with edited(folder / "own/late.py", "offset = 5", "from dissensus.losses import emd as offset"):
        edit = folder / "dissensus/core/losses.py", "target).abs()", "target).abs().sqrt()"
        assert made_stale(states, *edit) == {OWN}


def test_a_syntax_error_is_named_with_its_line(write):
    with pytest.raises(InputError, match=r"mine\.py, line 2"):
        code_digest.code_digest(["mine:loss"], folder=write("x = 1\ndef loss(:", "mine.py").parent)
