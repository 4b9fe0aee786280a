"""The docs' examples run as they are written, with the real encoder, and their links hold."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import edit

from dissensus.cli import arguments
from dissensus.core import prediction_columns as columns
from dissensus.core.locations import ROOT
from dissensus.reading.settings import Dataset
from dissensus.study.settings import Study
from dissensus.training.settings import Encoder, Model

BIN = Path(sys.executable).parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture
def run(sbert, tmp_path, monkeypatch, capfd):
    """Runs a block of code in a folder that looks like a checkout after `make install`."""
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    for name in ("docs", "workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Makefile", "Snakefile", "config.yaml", "pyproject.toml", "constraints.txt"):
        shutil.copy2(ROOT / name, tmp_path)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/bin").symlink_to(BIN)
    (tmp_path / ".venv/installed").touch()

    def run(language, code):
        if language == "python":
            exec(code, {})
        else:
            subprocess.run(["bash", "-ec", code], check=True)
        return capfd.readouterr().out

    return run


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.thorough
def test_the_python_pages_examples_run_as_written(run):
    printed = run("python", "".join(code for _, code in examples("docs/reference/python.md")))
    assert ast.literal_eval(printed.splitlines()[0])["value"] < 0.3


@pytest.mark.thorough
def test_the_tutorials_commands_run_as_written(run, tmp_path):
    printed = [run(*example) for example in examples("docs/tutorial.md")]
    _, _, first, _, reasons, scored, second, _ = (" ".join(text.split()) for text in printed)
    assert "The model is worth using" in first and "at most 20% of its own decisions" in first
    assert "spot_check" in reasons and "promise that at most 20% of the decisions" in scored[:150]
    assert "that neither was trained on" in second and "at most 20%" in second
    predictions = pd.read_csv(tmp_path / "decisions.csv")
    assert predictions["expected_rating"].corr(predictions["rudeness"]) > 0.7
    assert len(list(tmp_path.glob("dissensus-model/versions/[0-9]"))) == 2


def test_the_gates_guide_passes_the_first_week_and_fails_the_second(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/example", tmp_path / "docs/example")
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    draw, first, second, draw_again = (code for _, code in examples("docs/guides/gate.md"))

    def ran(code):
        done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
        return done.returncode, done.stderr

    assert [ran(code)[0] for code in (draw, first, second, draw_again)] == [0, 0, 3, 0]
    assert not re.search("release|candidate|judge", Path("week_1.csv").read_text())
    status, said = ran(second)
    assert status == 3 and '"candidate" is shown to be worse' in said


@pytest.mark.thorough
def test_the_papers_guide_ends_with_a_table_and_a_figure(run, tmp_path):
    page = (ROOT / "docs/guides/paper.md").read_text()
    assert all((ROOT / "docs/example" / n).read_text() in page for n in ("focal.py", "paper.yaml"))
    run(*examples("docs/guides/paper.md")[-1])
    named = re.findall(r"`((?:tables|figures)/\S+)`", page)
    assert named and all((tmp_path / "paper/results" / name).is_file() for name in named)
    table = (tmp_path / "paper/results/tables/main.tex").read_text()
    assert "Keyword rule" in table and "focal" in table and "gamma=" in table


def test_the_worked_estimate_sees_through_the_judges(tmp_path, monkeypatch, cli):
    shutil.copytree(ROOT / "docs/example", tmp_path / "docs/example")
    monkeypatch.chdir(tmp_path)
    (_, command), (_, code) = examples("docs/guides/estimate.md")
    printed = " ".join(cli(*command.replace("\\", "").split()[1:]).out.split())
    assert (
        'highest for "careful"' in printed
        and 'Clearly above "base": "careful". Too close' in printed
    )
    means = pd.read_csv("estimate/estimates.csv").query("quantity == 'mean'").set_index("group")
    assert means["judge_alone_value"].idxmax() == "wordy"
    exec(code, {})


def test_the_reference_has_every_flag_key_and_column_of_a_prediction():
    commands = arguments._parser(list(arguments._PURPOSES))[1].values()
    flags = {flag for parser in commands for a in parser._actions for flag in a.option_strings}
    keys = {key for settings in (Study, Dataset, Encoder, Model) for key in settings.model_fields}
    listed = set(re.findall(r"`([\w-]+)", (ROOT / "docs/reference/options.md").read_text()))
    assert (flags - {"-h", "--help"} | keys | set(columns.NAMES)) - listed == set()


def readme_scores():
    """The test Brier scores of `vader` after a temperature, as the README has them."""
    row = re.search(r"\| `vader` \|(.*)\|", PAGES[0].read_text())[1].split("|")
    return dict(zip(["likert_hard", "majority", "likert_soft"], map(float, row[::2]), strict=True))


def test_each_figure_in_the_readmes_tables_is_that_of_the_results():
    rows = re.findall(r"^\|.*\| \d\.\d+ \|$", PAGES[0].read_text(), re.MULTILINE)
    assert rows and set(rows) <= set((ROOT / "docs/results.md").read_text().splitlines())


def planned(code):
    """The README's commands, of which those that take minutes are only planned."""
    return re.sub(r"^(make|snakemake) ", r"\1 -n ", code, flags=re.MULTILINE)


@pytest.mark.slow
def test_the_readmes_commands_run_as_written(run, tmp_path):
    printed = [run(kind, planned(code)) for kind, code in examples("README.md")]
    assert "The model is worth using" in printed[1] and "expected_rating" in printed[2]
    assert (tmp_path / "audit/audit.html").is_file()
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 240


@pytest.mark.thorough
def test_the_quick_start_gives_the_readmes_figures(run, tmp_path):
    edit(tmp_path / "config.yaml", "seeds: 5", "seeds: 1")  # the same figures, within their spread
    assert "The model is worth using" in run("sh", "make run")
    run(*examples("README.md")[-1])
    found = pd.read_csv(tmp_path / "results/tables/calibrators.csv", index_col="label").query(
        "metric == 'brier' and loss == 'cum_ce' and calibrator == 'temperature'"
    )
    # Seeds differ by an sd of about 0.001, and hard labels from soft ones by 0.01.
    assert found["mean"].to_dict() == pytest.approx(readme_scores(), abs=0.005)
    features = np.load(tmp_path / "results/embeddings/vader/sbert.npy")
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), 1, rtol=1e-5)  # sbert's pooling


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / (name or page.name)
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link
