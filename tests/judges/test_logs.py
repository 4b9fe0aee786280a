"""Synthetic logs in the shapes that evaluation tools write, read by the lines of the guide."""

import json
import re
import shlex

import pandas as pd
import pytest
from evaluation import BASE, filled

import dissensus
from dissensus.core.locations import ROOT
from dissensus.core.scale import Scale
from dissensus.judges.answer_cells import OFF_SCALE, AnswerReader
from dissensus.reading.settings import Reading

ROWS = [(row.id, row.prompt, row.response, row.judge >= 3) for row in BASE.itertuples()]
LOGS = {
    "Inspect": {
        "eval": {"task": "help"},
        "results": {"scores": [{"name": "grader"}]},
        "samples": [
            {
                "id": k,
                "epoch": 1,
                "input": p,
                "target": f"Do {k} well.",
                "output": {"model": "m", "choices": [{"message": {"content": r}}]},
                "scores": {"grader": {"value": "C" if ok else "I"}},
            }
            for k, p, r, ok in ROWS
        ],
    },
    "promptfoo": {
        "config": {"tests": [{"vars": {"question": p}} for _, p, _, _ in ROWS]},
        "results": {
            "prompts": [{"raw": "{{question}}"}],
            "results": [
                {"id": f"r{k}", "vars": {"question": p}, "response": {"output": r}, "success": ok}
                for k, p, r, ok in ROWS
            ],
        },
    },
    "DeepEval": {
        "testCases": [
            {
                "name": f"test_case_{k}",
                "input": p,
                "actualOutput": r,
                "metricsData": [{"score": 0.5, "success": ok, "reason": "It is so."}],
            }
            for k, p, r, ok in ROWS
        ],
        "metricsScores": [{"metric": "Correctness"}],
    },
    "lm-evaluation-harness": [
        {
            "doc_id": k,
            "doc": {"question": p},
            "resps": [[r]],
            "filter": name,
            "exact_match": float(ok and name != "strict-match"),
        }
        for name in ("strict-match", "flexible-extract")
        for k, p, r, ok in ROWS
    ],
    "A batch of completions": [
        {
            "id": f"batch_{k}",
            "custom_id": k,
            "response": {"body": {"choices": [{"message": {"content": "yes" if ok else "no"}}]}},
        }
        for k, _, _, ok in ROWS
    ],
}


@pytest.mark.parametrize("tool", LOGS)
def test_a_log_goes_through_sample_and_estimate_by_the_guides_line(tool, tmp_path, cli):
    guide = (ROOT / "docs/guides/estimate.md").read_text("utf-8")
    flags = shlex.split(re.search(rf"\| {tool} \| `(.*)` \|", guide)[1])
    log, sheet = tmp_path / "log.json", tmp_path / "sheet.csv"
    log.write_text(json.dumps(LOGS[tool]))
    cli("sample", log, *flags, "--size", 50, "--out", sheet)
    back = pd.read_csv(sheet)
    if "batch" in tool:  # it holds the judge's completions alone, so people go by the ids
        level = filled(BASE)["rating"][back["custom_id"]].to_numpy()
    else:
        assert back.shape == (50, 5)
        level = back.iloc[:, 2].str[-1].astype(int)
    back.assign(rating=pd.Series(level >= 3).map({True: "yes", False: "no"})).to_csv(
        sheet, index=False
    )
    row = json.loads(cli("estimate", sheet, log, *flags, "--json").out)["estimates"][-1]
    assert (row["items"], row["rated"]) == (200, 50)
    assert row["judge_alone"]["value"] == pytest.approx((BASE["judge"] >= 3).mean())


def test_of_two_lists_that_could_be_meant_one_is_named(write):
    rows = [{"id": k, "text": f"Text number {k}."} for k in range(20)]
    log = write({"run": {"first": rows, "second": rows[:15]}, "seed": 1}, "log.json")
    with pytest.raises(dissensus.InputError, match=r'"run.first", "run.second".*records='):
        dissensus.sample(log, size=30)
    assert len(dissensus.sample(log, size=30, records="run.second")) == 15
    with pytest.raises(dissensus.InputError, match=r'Did you mean "run.second"'):
        dissensus.sample(log, size=30, records="run.secnd")


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("<think>Perhaps [[2]]. Score: 1</think>\n4", 3),
        ("<think>So far it is a [[2]]", OFF_SCALE),
        ('```json\n{"score": 5, "reason": "It has 2 flaws: none matters."}\n```', 4),
        ("Score: 2\nIt misses step 4.", 1),
        ("**Rating:** 4/5. It misses step 2.", 3),
        ("Score: 2 at first.\nFinal score: 3", 2),
        ("It has 3 flaws.", OFF_SCALE),
    ],
)
def test_the_verdict_is_found_before_or_after_the_reasons_and_never_in_a_draft(text, level):
    assert AnswerReader(Reading(), Scale((1, 2, 3, 4, 5)))(text).level == level
