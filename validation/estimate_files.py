"""`estimate` and `sample`, on tables as users have them."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

import dissensus
from validation import files, real
from validation.estimates import ranks_hold
from validation.rows import Row, coverage_row, each_of, holds_truth, rate_row, share_row

AS_FILES = 20  # one draw in so many is saved as CSV files, which checks the reading


def estimated(ratings, answers, keys, as_files=False, **options):
    """What `estimate` makes of the two tables."""
    with tempfile.TemporaryDirectory() as name:
        if as_files:
            ratings.to_csv(ratings := Path(name, "ratings.csv"), index=False)
            answers.to_csv(answers := Path(name, "answers.csv"), index=False)
        return dissensus.estimate(ratings, answers, **{"answer": "judge"} | keys | options)


def means_of(ratings, answers, setting, as_files=True):
    """The rows of the mean rating, by criterion and system. No flag says how the sample was
    drawn."""
    keys = {"scale": "1..5"} | ({"question_by": "criterion"} if setting.criteria else {})
    result = estimated(ratings, answers, keys, as_files, by="system" if setting.systems else None)
    questions = result.questions if setting.criteria else {"helpful": result}
    return {
        (criterion, row.group or "old"): row
        for criterion, own in questions.items()
        for row in own.rows
        if row.quantity == "mean"
    }


def users_files(mirror, draws=300):
    rng, covered, withheld, naive = (
        np.random.default_rng(0),
        defaultdict(list),
        defaultdict(list),
        [],
    )
    for name, setting in files.SETTINGS.items():
        truth = files.truth(setting)
        for draw in range(draws):
            rows = means_of(*files.tables(setting, rng), setting, as_files=not draw % AS_FILES)
            for key, row in rows.items():
                withheld[name].append(bool(row.withheld))
                covered[name] += holds_truth(row.low, row.high, truth[key])
                naive.extend(holds_truth(row.judge_alone.low, row.judge_alone.high, truth[key]))
    truth = (
        "Synthetic files with copies, empty texts, shared ids, criteria, threads, strata and blanks"
    )
    trivial = f"The judge's own covers {np.mean(naive):.0%}"
    yield coverage_row("An estimate's interval", truth, trivial, covered, draws)
    yield rate_row(
        "An estimate from a random sample is withheld", "The same files", "–", withheld, 0.01
    )


def accurate_judges(mirror, draws=1001):
    rng, covered, widths = np.random.default_rng(1), defaultdict(list), defaultdict(list)
    groups, items = draws, 500  # each group is one replay
    for rated in (30, 200):
        for share in (0.05, 0.2, 0.5):
            for misses in (0, 0.02, 0.05):
                truth = rng.random(groups * items) < share
                place = np.arange(len(truth))
                answers = pd.DataFrame(
                    {
                        "id": place,
                        "run": place // items,
                        "judge": 1 * (truth ^ (rng.random(len(truth)) < misses)),
                    }
                )
                ratings = pd.DataFrame({"id": place, "rating": 1 * truth})[place % items < rated]
                table = estimated(ratings, answers, {"scale": "0..1"}, by="run").estimates.query(
                    "quantity == 'positive'"
                )
                name = f"{rated} rated, share {share:.0%}, {misses:.0%} missed"
                covered[name] = holds_truth(table["low"], table["high"], share)
                widths[name] = (table["high"] - table["low"]).mean() / (
                    table["people_alone_high"] - table["people_alone_low"]
                ).mean()
    statement = "An estimate's interval, with a yes/no judge that misses 0 to 5%"
    truth, widest = "Synthetic files, with 30 or 200 of 500 items rated", max(widths.values())
    row = coverage_row(statement, truth, "People's own interval", covered, draws)
    yield row._replace(
        bound=f"{row.bound}; no wider than the trivial one",
        ours=f"{row.ours}; at most {widest:.2f} of that width",
        holds=row.holds and widest <= 1,
    )


def chosen_samples(mirror, draws=100):
    rng, alarms, caught = np.random.default_rng(3), defaultdict(list), []
    for name in ("cebab_stars", *real.SUMMEVAL):
        ratings, answers = real.judged(mirror.path, name)
        samples = [answers.sample(100, random_state=rng) for _ in range(draws)]
        samples.append(answers.sample(frac=1, random_state=rng).nsmallest(100, "judge"))
        for sample in samples:
            shown = ratings[ratings["item"].isin(sample["item"])]
            alarms[name].append(bool(estimated(shown, answers, {"scale": "1..5"}).rows[0].withheld))
        caught.append(alarms[name].pop())
    statement = "An estimate is withheld, as its sample is not random"
    yield rate_row(statement, "Random samples of 100 real items", "–", alarms, 0.01)
    yield share_row(statement, "The 100 items that the judge scored lowest", "Never", caught, 1)


def advised_sizes(mirror, draws=60):
    """A pilot of 50 items, and then the size that `sample` advises."""
    rng, close, covered = np.random.default_rng(4), [], []
    for name, margin in (("cebab_stars", 0.08), ("coherence", 0.11), ("relevance", 0.09)):
        ratings, answers = real.judged(mirror.path, name)
        truth = ratings.groupby("item")["rating"].mean().mean()
        for seed in range(draws):
            supply = answers.sample(5000, replace=True, random_state=rng).assign(id=range(5000))

            def filled(sheet, supply=supply, ratings=ratings):
                drawn = supply[supply["id"].isin(sheet["id"].astype(int))]
                return drawn.merge(ratings)[["id", "annotator", "rating"]]

            items = supply[["id", "judge"]]
            pilot = filled(dissensus.sample(items, size=50, seed=seed))
            options = {"ratings": pilot, "answer": "judge", "scale": "1..5", "seed": seed + 1}
            try:
                more = filled(dissensus.sample(items, margin=margin, **options))
            except dissensus.InputError:
                close.append(False)
                continue
            row = estimated(pd.concat([pilot, more]), items, {"scale": "1..5"}).rows[0]
            close.append(not row.withheld and abs((row.high - row.low) / 2 / margin - 1) <= 0.2)
            covered += holds_truth(row.low, row.high, truth)
    truth = "Replay of three tasks, after a pilot of 50 items"
    yield share_row("The size that `sample --margin` advises is within 20%", truth, "–", close, 0.8)
    yield share_row("The interval at that size covers", truth, "–", covered, 0.9)


def win_rates_of(ratings, answers):
    result = estimated(ratings, answers, {"item": "id", "rating": "winner"}, pair="model_a,model_b")
    return result.estimates.query("quantity == 'win_rate'")


def tournaments(mirror, draws=100):
    rng, strengths = np.random.default_rng(5), np.linspace(-2, 2, 12)
    truth = pd.Series(files.true_win_rates(strengths), [f"model-{k:02}" for k in range(12)])
    taus, covered, ranked = [], [], []
    for _ in range(draws):
        ratings, answers = files.tournament(strengths, 8000, 1500, rng, reach=0.5)
        table = win_rates_of(ratings, answers).dropna(subset="value")
        if len(table):
            score = ratings["winner"].map({"model_a": 1, "model_b": 0}).fillna(0.5)
            raw = (
                pd.Series([*score, *(1 - score)])
                .groupby(np.append(ratings["model_a"], ratings["model_b"]))
                .mean()
            )
            taus.append(
                [kendalltau(table["value"], truth[table["group"]])[0], kendalltau(raw, truth)[0]]
            )
            covered += holds_truth(table["low"], table["high"], truth[table["group"]])
            ranked.append(ranks_hold(table, truth))
    (tau, raw_tau), coverage = np.mean(taus, 0), np.mean(covered)
    design = "A synthetic tournament of 12 systems that mostly meet their like, with a biased judge"
    yield Row(
        "The leaderboard's order and win rates",
        design,
        str(draws),
        "A better order, and covers 92%",
        f"The raw win rate's tau: {raw_tau:.2f}",
        f"Kendall's tau {tau:.2f}; covers {coverage:.1%}",
        tau > raw_tau and coverage >= 0.92,
    )
    yield share_row("All ranks lie in their intervals at once", design, "–", ranked, 0.93)
    far = win_rates_of(*files.tournament(np.arange(4) * 1.5, 4000, 1500, rng, reach=3))
    truth, is_single = "Four systems that are far apart", far["rank_low"] == far["rank_high"]
    yield share_row("A system gets a single place", truth, "Any place", is_single, 1)


def ties(mirror, draws=40):
    rng, strengths = np.random.default_rng(9), np.linspace(-1.5, 1.5, 8)
    covered, withheld = defaultdict(list), defaultdict(list)
    kinds = {
        "no ties": (0, 0),
        "40% fading": (0.95, 0),
        "40% lasting": (0, 0.4),
        "mixed": (0.5, 0.2),
    }
    for kind, (close, lasting) in kinds.items():
        truth = files.true_win_rates(strengths, close, lasting)
        for schedule, reach in (("like opponents", 0.4), ("one baseline", None)):
            for _ in range(draws):
                tables = files.tournament(strengths, 3000, 1200, rng, reach, close, lasting)
                table = win_rates_of(*tables)
                covered[f"{kind}, {schedule}"] += holds_truth(table["low"], table["high"], truth)
                withheld["all"].append(table["withheld"].notna().any())
    design = "Synthetic tournaments of 8 systems, with ties that fade with the gap or do not"
    yield coverage_row("A win rate's interval", design, "–", covered, draws)
    yield rate_row("A random sample's leaderboard is withheld", design, "–", withheld, 0.01)


def thin_designs(mirror, draws=400):
    """Strata with one rating each, and twenty judges that each know little."""
    rng, covered = np.random.default_rng(10), defaultdict(list)
    shares = {"12 strata": np.full(12, 50), "one large stratum": np.array([240, 360])}
    for name, sizes in shares.items():
        topic, run = (
            np.tile(np.arange(len(sizes)).repeat(sizes), draws),
            np.arange(draws).repeat(600),
        )
        quality = 3 + np.linspace(-0.5, 0.5, len(sizes))[topic] + rng.normal(0, 0.8, len(topic))
        rating = np.clip(quality.round(), 1, 5)
        judge = np.clip((quality + rng.normal(0.3, 0.7, len(topic))).round(), 1, 5)
        answers = pd.DataFrame(
            {"id": range(len(topic)), "run": run, "topic": topic, "judge": judge}
        )
        place = answers.groupby(["run", "topic"]).cumcount()
        is_rated = place < (np.where(topic, 40, 1) if len(sizes) == 2 else 1)
        ratings = answers[["id"]].assign(rating=rating)[is_rated]
        rows = estimated(ratings, answers, {"scale": "1..5"}, by="run", strata="topic").estimates
        rows = rows.query("quantity == 'mean'")
        covered[name] = holds_truth(rows["low"], rows["high"], rating.mean())
    for _ in range(draws):
        quality = rng.normal(3, 0.9, 600)
        judges = np.clip(3 + 0.15 * (quality - 3) + rng.normal(0, 1, (20, 600)), 1, 5).round()
        answers = pd.DataFrame(judges.T.astype(int)).add_prefix("judge_").assign(id=range(600))
        ratings = answers[["id"]].assign(rating=np.clip(quality.round(), 1, 5))[:40]
        row = estimated(ratings, answers, {"scale": "1..5"}, answer=list(answers)[:20]).rows[0]
        covered["20 weak judges"] += holds_truth(row.low, row.high, 3)
    truth = "Synthetic files with one rating to a stratum, or with twenty weak judges"
    yield coverage_row("An estimate's interval", truth, "–", covered, draws)


def poor_judges(mirror, draws=80):
    rng, losses = np.random.default_rng(7), {}
    for name in ("cebab_stars", "coherence", "relevance"):
        ratings, answers = real.judged(mirror.path, name)
        truth, errors = ratings.groupby("item")["rating"].mean().mean(), []
        for _ in range(draws):
            supply = answers.sample(1500, replace=True, random_state=rng).assign(id=range(1500))
            shown = supply[:100].merge(ratings)[["id", "annotator", "rating"]]
            supply = supply.assign(
                random=rng.integers(1, 6, 1500), reversed=6 - supply["judge"]
            ).drop(columns="item")
            rows = [
                estimated(shown, supply, {"scale": "1..5"}, answer=judges).rows[0]
                for judges in (["judge"], ["judge", "random", "reversed"])
            ]
            errors.append([np.nan if row.withheld else (row.value - truth) ** 2 for row in rows])
        alone, together = pd.DataFrame(errors).dropna().mean()
        losses[name] = 1 - alone / together
    worst = max(losses.values())
    yield Row(
        "A rating's `worth` falls, when a random and a reversed judge join a good one",
        "Replay of three tasks, with 100 rated items",
        each_of(draws, losses),
        "By at most 5% in each",
        "–",
        f"By at most {max(worst, 0):.1%}",
        worst <= 0.05,
    )


CHECKS = [
    accurate_judges,
    chosen_samples,
    advised_sizes,
    tournaments,
    ties,
    thin_designs,
    poor_judges,
    users_files,
]
