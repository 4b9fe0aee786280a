import json
from pathlib import Path

import numpy as np
import pytest
import synthetic

RATINGS = "item_id,text,rating\n1,kind,1\n1,kind,2\n2,=harsh,3\n2,=harsh,3\n3,unpredicted,2\n"


@pytest.fixture
def score(cli, write):
    def score(*predictions, flags=(), ratings=RATINGS):
        files = [write(each, f"predictions{n}") for n, each in enumerate(predictions)]
        return json.loads(cli("score", write(ratings), *files, "--json", *flags).out)

    return score


@pytest.mark.parametrize(
    ("predictions", "by"),
    [
        ("text,p_1,p_2,p_3\n=harsh,0.1,0.1,0.8\nstranger,1,0,0\n kind,0.5,0.25,0.25\n", "text"),
        (
            "comment;P_3.0;P_2;P_1\n'=harsh;0,8;0,1;0,1\nstranger;0;0;1\nkind;0,25;0,25;0,5\n",
            "text",
        ),
        ("id,p_1,p_2,p_3\n2.0,0.1,0.1,0.8\n9,1,0,0\n1,0.5,0.25,0.25\n1,0.5,0.25,0.25\n", "id"),
    ],
)
def test_metrics_worked_by_hand_with_unmatched_rows_reported(predictions, by, score):
    found = score(predictions)
    brier = found["metrics"]["brier"]
    assert brier == pytest.approx({"value": (0.125 + 0.06) / 2, "low": None, "high": None})
    assert (found["items"], found["matched_by"]) == (2, by)
    assert (found["unmatched_predictions"], found["unmatched_items"]) == (1, 1)
    assert "line 3" in found["warnings"][0]


def test_a_yes_no_classifier_gets_the_binary_metrics(score):
    found = score("text,toxicity\nkind,0.25\n=harsh,0.5\n", flags=["--probability", "toxicity"])
    assert found["metrics"]["brier_binary"]["value"] == pytest.approx((0.25**2 + 0.5**2) / 2)
    assert "kl" not in found["metrics"]


def test_a_zero_for_a_chosen_level_leaves_kl_undefined_with_the_reason(score):
    kl = score("text,p_1,p_2,p_3\nkind,1,0,0\n")["metrics"]["kl"]
    assert kl["value"] is None and "probability 0" in kl["undefined"]


def test_levels_that_nobody_chose_come_from_the_predictions(score):
    found = score("text,p_1,p_2,p_3,p_4\nkind,0.25,0.25,0.25,0.25\n")
    assert (found["scale"], found["metrics"]["brier"]["value"]) == ([1, 2, 3, 4], 0.25)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("kind,2.3,-1.0,0.4", ["line 2", '"2.3"', "logits"]),
        ("kind,50,25,25", ["line 2", "percentages"]),
        ("kind,0.5,0.5,0.5", ["line 2", "1.5, not 1"]),
        ("kind,0.5,NaN,0.5", ["line 2", '"p_2"']),
        ("kind,0.5,,0.5", ["line 2", '"p_2"']),
        ("stranger,0.5,0.5,0", ["no row matches"]),
    ],
)
def test_rows_that_are_not_probabilities_are_refused(row, words, write, refusal):
    message = refusal("score", write(RATINGS), write(f"text,p_1,p_2,p_3\n{row}\n", "p.csv"))
    assert all(word in message for word in ["p.csv", *words]), message


def test_a_models_own_order_and_positive_levels_are_used(score):
    found = score("text,p_3,p_2,p_1,positive_probability,seen_in\nkind,0.2,0.3,0.5,0.5,\n")
    assert (found["scale"], found["positive"]) == ([3, 2, 1], [1])


def test_a_missing_level_is_named(write, refusal):
    assert '"p_3"' in refusal(
        "score", write(RATINGS), write("text,p_1,p_2\nkind,0.5,0.5\n", "p.csv")
    )


def test_two_files_are_tested_on_the_items_they_share(tmp_path, cli):
    rows = synthetic.ratings(200)
    ratings = synthetic.save(tmp_path / "r.csv", rows)
    header, texts = ["text", *(f"p_{k}" for k in range(1, 6))], [row[0] for row in rows[::4]]
    near = [np.exp(-((np.arange(1, 6) - synthetic.MOODS[t.split()[0]]) ** 2)) for t in texts]
    good = synthetic.save(
        tmp_path / "good.csv",
        [(t, *(q / q.sum())) for t, q in zip(texts, near, strict=True)],
        header,
    )
    flat = synthetic.save(tmp_path / "flat.csv", [(t, *[0.2] * 5) for t in texts[:150]], header)

    found = json.loads(cli("score", ratings, good, flat, "--json").out)
    test = found["difference"]["brier"]
    both = found["metrics"]["brier"]["value"] - found["baseline"]["metrics"]["brier"]["value"]
    assert found["items"] == 150
    assert test["low"] < test["delta"] == pytest.approx(both)
    assert test["high"] < 0 and test["p"] == 1 / 1001
    assert json.loads(cli("score", ratings, good, good, "--json").out)["difference"]["kl"]["p"] == 1
    assert "mean_pearson is undefined" in cli("score", ratings, good, flat).out


def test_spaced_headers_a_row_of_totals_and_a_column_named_item_are_read(write, cli):
    ratings = write("item,text,rating\nfirst one,a b,1\nsecond one,c d,2\n")
    predicted = write("item,P 1,P 2\nfirst one,1,0\nsecond one,0.5,0.5\nTotal,1.5,0.5\n", "p.csv")
    found = json.loads(cli("score", ratings, predicted, "--json").out)
    assert found["metrics"]["brier"]["value"] == 0.25
    assert [line[:15] for line in found["warnings"]] == ["Too few to tell"]


@pytest.mark.parametrize(
    ("negative", "positive", "auc"),
    [("1,0,1e-20", "1,0,3e-18", 1), ("0.7,0.1,0.2", "0.7,0.3,0", 0.5)],
)
def test_tiny_scores_differ_and_equal_sums_tie(negative, positive, auc, write, cli):
    ratings = write("text,rating\na b,1\nc d,3\n")
    predicted = write(f"text,p_1,p_2,p_3\na b,{negative}\nc d,{positive}\n", "p.csv")
    assert (
        json.loads(cli("score", ratings, predicted, "--json").out)["metrics"]["auc"]["value"] == auc
    )


def test_scores_that_differ_only_far_behind_the_point_are_still_ranked(cli):
    inputs = Path(__file__).parents[1] / "inputs"
    files = inputs / "tiny_scores_ratings.csv", inputs / "tiny_scores_predictions.csv"
    printed = json.loads(cli("score", *files, "--probability", "prob", "--json").out)
    assert printed["metrics"]["auc"]["value"] == 1
