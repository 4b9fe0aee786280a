"""`estimate`, by replay.

A file of ratings and judges' answers is the population. A replay draws items from it with
replacement, and shows the ratings of the first few.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

import dissensus
from validation import real
from validation.rows import Row, coverage_row, holds_truth, share_row

JUDGES = ["gpt-4o", "gemini_flash", "gemini_pro", "llama-31", "gpt-4o-mini", "mistral-v03"]
REPLAYS = 1001  # they are the groups of one call, which ranks no more than 1,000
ON_A_SCALE = {"mean": lambda rating: rating, "positive": lambda rating: rating >= 4}
TASKS = dict.fromkeys(("cebab_stars", *real.SUMMEVAL), ON_A_SCALE) | {
    "lgbteen": {
        "share:Yes": lambda rating: rating == "Yes",
        "share:No": lambda rating: rating == "No",
    }
}
CHOSE_THE_RECIPE = [
    *((name, q) for name in ("cebab_stars", "coherence", "consistency") for q in ON_A_SCALE),
    ("lgbteen", "share:Yes"),
]


def true_figures(ratings, name):
    """Each rated item's figure for each quantity of a task."""
    figures = {q: worth(ratings["rating"]).astype(float) for q, worth in TASKS[name].items()}
    return pd.DataFrame(figures).groupby(ratings["item"]).mean()


def keys_of(name):
    return {"nominal": True} if name == "lgbteen" else {"scale": "1..5", "positive_from": 4}


def replayed(mirror, name, judges, items, rated, rng, shuffle=False):
    """Each quantity's name, its true value, and a table with its estimate in each replay."""
    ratings, answers = real.judge_tables(mirror.path, name)
    answers = answers.loc[answers["item"].isin(ratings["item"]), ["item", *judges]]
    if shuffle:
        answers["item"] = rng.permutation(answers["item"])
    shown, supply = real.replays(ratings, answers, items, rated, REPLAYS, rng)
    table = dissensus.estimate(shown, supply, answer=judges, by="replay", **keys_of(name)).estimates
    for quantity, truth in true_figures(ratings, name).mean().items():
        yield quantity, truth, table[table["quantity"] == quantity]


def overall(mirror):
    rng, covered, of_judge = np.random.default_rng(0), {}, []
    for name in TASKS:
        for rated in (50, 200):
            for quantity, truth, rows in replayed(mirror, name, JUDGES[:1], 400, rated, rng):
                design = f"{name}, {quantity}, {rated} rated"
                covered[design] = holds_truth(rows["low"], rows["high"], truth)
                of_judge += holds_truth(rows["judge_alone_low"], rows["judge_alone_high"], truth)
    truth = "Replay of 12 tasks, with gpt-4o and 50 or 200 of 400 items rated"
    trivial = f"The judge's own covers {np.mean(of_judge):.0%}"
    yield coverage_row("An estimate's interval", truth, trivial, covered, REPLAYS)


def worths(mirror):
    def worth_of(judges, items, **options):
        found = {}
        for name in TASKS:
            for quantity, truth, rows in replayed(mirror, name, judges, items, 50, rng, **options):
                errors = (rows[["people_alone_value", "value"]].dropna() - truth) ** 2
                found[name, quantity] = errors["people_alone_value"].sum() / errors["value"].sum()
        return found

    rng, truth = (
        np.random.default_rng(1),
        "Replay: the squared error of the people's mean, over ours",
    )
    six = worth_of(JUDGES, 500)
    parts = {
        "six judges, on the seven tasks that chose the recipe": (
            [six.pop(task) for task in CHOSE_THE_RECIPE],
            1.5,
        ),
        "six judges, on five other tasks": (list(six.values()), 1.1),
        "a judge whose answers are shuffled": (
            list(worth_of(JUDGES[:1], 200, shuffle=True).values()),
            0.96,
        ),
    }
    for words, (found, least) in parts.items():
        statement, mean = f"A rating's `worth` at 50 rated items, with {words}", np.mean(found)
        draws = f"{REPLAYS:,} for each task"
        yield Row(statement, truth, draws, f"At least {least}", "1", f"{mean:.2f}", mean >= least)


def ranks_hold(table, truth):
    """Whether every system's true place lies among those that are allowed it."""
    given = table.dropna(subset="rank")
    place = truth[given["group"]].rank(ascending=False).to_numpy()
    return bool(((given["rank_low"] <= place) & (place <= given["rank_high"])).all())


def by_system(mirror, draws=240):
    """SummEval has 16 systems' summaries of 100 articles. People rate those of 20 articles."""
    rng, covered, differences = np.random.default_rng(1), defaultdict(list), defaultdict(list)
    ranked = []
    for name in real.SUMMEVAL:
        ratings, answers = real.judged(mirror.path, name)
        answers[["article", "system"]] = answers["item"].str.split("__", expand=True)[[0, 1]]
        truths = true_figures(ratings, name).groupby(answers.set_index("item")["system"]).mean()
        for _ in range(draws):
            drawn = {"article": rng.choice(answers["article"].unique(), 100), "id": range(100)}
            supply, base = pd.DataFrame(drawn).merge(answers), rng.choice(truths.index)
            shown = supply[supply["id"] < 20].merge(ratings)[["id", "system", "rating"]]
            result = dissensus.estimate(
                shown,
                supply[["id", "system", "judge"]],
                answer="judge",
                by="system",
                against=base,
                paired_by="id",
                **keys_of(name),
            )
            for quantity, truth in truths.items():
                rows, gaps = (
                    t[t["quantity"] == quantity] for t in (result.estimates, result.differences)
                )
                design, true_gaps = f"{name}, {quantity}", truth[gaps["group"]] - truth[base]
                covered[design] += holds_truth(rows["low"], rows["high"], truth[rows["group"]])
                differences[design] += holds_truth(gaps["low"], gaps["high"], true_gaps)
            ranked.append(ranks_hold(result.estimates.query("quantity == 'mean'"), truths["mean"]))
    truth = "Replay of SummEval, with 20 of each of 16 systems' 100 items rated"
    yield coverage_row("`--by`", truth, "–", covered, draws)
    yield coverage_row("`--against`, paired", truth, "–", differences, draws)
    yield share_row("All ranks lie in their intervals at once", truth, "–", ranked, 0.93)


def win_rates_against_all(first, second, wins):
    """The Bradley–Terry win rates of a whole file of votes, by a general optimiser."""
    codes, systems = pd.factorize(pd.concat([first, second]))
    sides = np.eye(len(systems))[codes]
    design = sides[: len(wins)] - sides[len(wins) :]

    def loss(strengths):
        lead = design @ strengths
        return np.sum(np.logaddexp(0, lead) - wins * lead), design.T @ (expit(lead) - wins)

    strengths = minimize(loss, np.zeros(len(systems)), jac=True).x
    chances = expit(strengths[:, None] - strengths)
    return pd.Series((chances.sum(1) - 0.5) / (len(systems) - 1), systems)


def win_rates(mirror, draws=100):
    rng, covered = np.random.default_rng(2), defaultdict(list)
    for name, judge, rated in (("llmfao", "gpt-4", 600), ("pandalm", "gpt-3.5-turbo", 100)):
        votes = pd.read_csv(mirror.path / f"pairs/{name}_ratings.csv")
        pairs = pd.read_csv(mirror.path / f"pairs/{name}_answers.csv")
        pairs = pairs.loc[pairs["item"].isin(votes["item"]), ["item", "first", "second", judge]]
        wins = (
            votes["rating"].map({"first": 1, "tie": 0.5, "second": 0}).groupby(votes["item"]).mean()
        )
        truth = win_rates_against_all(
            pairs["first"], pairs["second"], wins[pairs["item"]].to_numpy()
        )
        for _ in range(draws):
            shown, supply = real.replays(votes, pairs, len(pairs), rated, 1, rng)
            rows = dissensus.estimate(
                dissensus.read(shown, scale="first,tie,second"),
                supply.drop(columns="replay"),
                answer=judge,
                pair="first,second",
            ).estimates.query("quantity == 'win_rate'")
            covered[name] += holds_truth(rows["low"], rows["high"], truth[rows["group"]])
    truth = "Replay of two sets of pairwise votes: the whole file's win rate against all"
    yield coverage_row("`--pair`", truth, "–", covered, draws)


CHECKS = [overall, worths, by_system, win_rates]
