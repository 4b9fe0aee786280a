"""Whether a judge can stand in for an annotator."""

from collections import defaultdict

import numpy as np
import pandas as pd

import dissensus
from validation import real
from validation.designs import SKEWED, Design, simulate
from validation.rows import Row, coverage_row, holds_truth, rate_row, share_row

PANELS = {
    "a scale": Design(300, 6),
    "a skewed scale": Design(300, 6, cuts=SKEWED),
    "yes/no": Design(300, 6, cuts=(0,)),
    "a rare yes": Design(300, 6, cuts=(2,)),
    "classes": Design(300, 6, ordered=False),
}


def simulated_judges(crowd, rng):
    mean, level = crowd.expected.mean(1), crowd.ratings.level
    exact = mean.round().astype(int)
    closeness = np.abs(mean - exact) + 1e-9 * rng.random(len(mean))
    return {
        "the commonest answer": np.full(len(mean), np.bincount(level).argmax()),
        "the mean answer": np.full(len(mean), round(level.mean())),
        "random": rng.choice(level, len(mean)),
        "skips the hardest fifth": np.where(closeness > np.quantile(closeness, 0.8), np.nan, exact),
        "exact": exact,
    }


def standing(mirror, draws=12):
    stood_in, passed = defaultdict(list), defaultdict(list)
    for name, design in PANELS.items():
        for seed in range(draws):
            ratings = (crowd := simulate(design, seed)).ratings
            table = pd.DataFrame(
                {"id": ratings.item, "annotator": ratings.annotator.codes, "rating": ratings.level}
            )
            answers = simulated_judges(crowd, np.random.default_rng(seed))
            result = dissensus.score(
                dissensus.read(
                    table, scale=range(len(design.cuts) + 1), nominal=not design.ordered
                ),
                pd.DataFrame(answers).assign(id=range(design.items)),
                answer=list(answers),
                epsilon=0.2,
            )
            for judge, system in result["systems"].items():
                stood_in[judge, name].append(bool(system["stands_in"]))
                passed[judge, name].append((system["winning_rate"] or 0) >= 0.5)
    useless = {", ".join(key): outcomes for key, outcomes in stood_in.items() if key[0] != "exact"}
    most_passed = max(np.mean(outcomes) for key, outcomes in passed.items() if key[0] != "exact")
    yield rate_row(
        "`stands_in` is true",
        "Simulation: a constant, a random and a skipping judge",
        f"The published test alone: up to {most_passed:.0%}",
        useless,
        0,
    )
    exact = np.ravel([stood_in["exact", name] for name in PANELS if "rare" not in name])
    truth = "Simulation: a judge who knows the annotators' mean"
    yield share_row("`stands_in` is true", truth, "Never", exact, 0.9)


def judges_leans(mirror, draws=500):
    """Each replay is one slice of a single call."""
    rng, covered = np.random.default_rng(4), {}
    for name in ("cebab_stars", *real.SUMMEVAL):
        ratings, answers = real.judged(mirror.path, name)
        answers = answers[answers["judge"].between(1, 5)]
        truth = (
            answers.set_index("item")["judge"] - ratings.groupby("item")["rating"].mean()
        ).mean()
        shown, supply = real.replays(ratings, answers, 50, 50, draws, rng)
        result = dissensus.score(
            dissensus.read(shown, scale="1..5"), supply, answer="judge", by="replay"
        )
        leans = pd.DataFrame(part["lean"] for part in result["systems"]["judge"]["slices"].values())
        covered[name] = holds_truth(leans["low"], leans["high"], truth)
    yield coverage_row("A judge's `lean`", "Replay, with 50 rated items", "–", covered, draws)


def real_judges(mirror):
    def systems(name, epsilon, **constants):
        ratings, answers = real.judge_tables(mirror.path, name)
        answers = answers.assign(**constants)
        names = list(constants) or ["gpt-4o"]
        return dissensus.score(dissensus.read(ratings), answers, answer=names, epsilon=epsilon)[
            "systems"
        ]

    constants = [
        *systems("relevance", 0.2, four=4).values(),
        *systems("fluency", 0.2, five=5).values(),
    ]
    model = systems("cebab_stars", 0.1)["gpt-4o"]
    stand_in = sum(bool(system["stands_in"]) for system in constants)
    yield Row(
        "`stands_in` is true",
        "A constant on SummEval's relevance and fluency; gpt-4o on `cebab_stars`",
        "1",
        "For gpt-4o alone",
        f"The published test: {sum((s['winning_rate'] or 0) >= 0.5 for s in constants)} of 2 "
        "constants",
        f"{stand_in} of 2 constants; gpt-4o {'does' if model['stands_in'] else 'does not'}",
        model["stands_in"] and not stand_in,
    )


CHECKS = [standing, real_judges, judges_leans]
