"""A promise on live items: spot checks, rare threads, other sources and a new topic."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file

import dissensus
from dissensus.model.predictor import Predictor
from validation.foreign import SENTENCES
from validation.models import saved, stream
from validation.promises import QUICK
from validation.rows import VECTORS, Row, each_of, rate_row, share_row
from validation.texts import sbic_table, texts_of

HARMLESS = "We met at the station and walked to the park, where the children played all day. "
ROWS_A_DAY, CHECKED = 2000, 0.02


def month(error, days, rng, decided=0.5):
    """What `score` says after each day. People rate the spot checks, and a few unsure rows."""
    rows = days * round(ROWS_A_DAY * decided * CHECKED)
    flag = rng.random(rows) < 0.3
    checks = pd.DataFrame(
        {"id": range(rows), "positive_probability": 0.1 + 0.8 * flag, "flag": flag}
    )
    checks = checks.assign(
        review=True, review_reason="spot_check", decision="", promise="error<=0.1"
    )
    ratings = pd.DataFrame({"id": range(rows), "rating": 1 * (flag ^ (rng.random(rows) < error))})
    wrong = (ratings["rating"] != flag).cumsum().to_numpy()
    for end in np.linspace(0, rows, days + 1).astype(int)[1:]:
        # To save time, a day is skipped on which even a daily test at 15% would pass.
        if end == rows or wrong[end - 1] > 0.1 * end + np.sqrt(0.1 * end):
            yield dissensus.score(ratings[:end], checks[:end], scale=[0, 1])["decision"]["promise"]


def spot_checks(mirror, draws=100):
    rng = np.random.default_rng(0)
    truth = "Days of 2,000 rows, of which half are decided, looked at daily"
    alarms = {"": ["broken" in month(0.1, 30, rng) for _ in range(draws)]}
    statement = "A promise that just holds is ever called broken in a month"
    yield rate_row(statement, truth, "A daily test at 5%", alarms, 0.05)
    found = ["broken" in month(0.2, 14, rng) for _ in range(draws)]
    statement = "An error that has doubled from 10% is called broken within two weeks"
    yield share_row(statement, truth, "Never", found, 0.9)


def rare_threads(mirror, draws=40):
    """One thread in 500 has 150 rows, on half of which the model is wrong."""

    def rows_of(count, rng):
        features, table = stream("plain", count, rng)
        sizes = np.where(rng.random(count) < 1 / 500, 150, 1)
        thread = np.arange(count).repeat(sizes)[:count]
        is_hard = (sizes > 1)[thread] & (rng.random(count) < 0.5)
        return features, table.assign(thread=thread, rating=table["rating"] ^ is_hard)

    features, population = rows_of(40_000, np.random.default_rng(1000))
    broken = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(draws):
            given = saved(folder, "all", *rows_of(3000, np.random.default_rng(seed)))
            try:
                model = dissensus.fit(
                    dissensus.read(**given, group="thread"), max_error=0.1, **QUICK
                )
            except dissensus.InputError:
                broken.append(False)
                continue
            decided = model.predict(features[population["row"]], allow_drift=True).query(
                "not review"
            )
            broken.append((decided["decision"] != population["rating"][decided.index]).mean() > 0.1)
    truth = "Files in which one thread in 500 is huge and hard"
    yield rate_row("A promise made at 95% is broken", truth, "–", {"": broken}, 0.05)


def labels_in_folders(mirror, draws=20):
    """Someone who has the folder and the items guesses each cell's majority."""
    gains = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(draws):
            features, table = stream("plain", 1500, np.random.default_rng(seed))
            rated = dissensus.read(**saved(folder, "all", features, table))
            (model := dissensus.fit(rated, max_error=0.15, **QUICK)).save(
                out := Path(folder, "model")
            )
            tested = table.loc[rated.items.query("split == 'test'")["item_id"].astype(int)]
            score = model.predict(features[tested["row"]])["positive_probability"].to_numpy()
            kept = load_file(out / "evidence.safetensors")
            cell = np.searchsorted(kept["calibration_edges"][1:-1], score, "right")
            guesses = kept["calibration_counts"].argmax(1)[cell], score >= 0.5
            gains.append(-np.diff([np.mean(own == tested["rating"]) for own in guesses])[0])
    yield Row(
        "The share of test labels that a model's folder gives away, beyond what it predicts",
        "Synthetic files of 1,500 items",
        str(draws),
        "At most 2%",
        "A score and a label for each item: all the rest",
        f"{np.mean(gains):.1%}",
        np.mean(gains) <= 0.02,
    )


def tweets(mirror):
    """A row for each rating of `md_agreement`, with its tweet's topic."""
    files = sorted((mirror.path / "md_agreement").glob("*.json"))
    items = [item for file in files for item in json.loads(file.read_text("utf-8")).values()]
    rows = [
        (item["text"], item["other_info"]["domain"], who, int(rating))
        for item in items
        for who, rating in zip(
            *(item[key].split(",") for key in ("annotators", "annotations")), strict=True
        )
    ]
    table = pd.DataFrame(rows, columns=["text", "topic", "annotator", "rating"])
    return table.drop_duplicates(["text", "annotator"])


def single_rows(mirror):
    sent, foreign, padded = {}, [], []
    for name in ("md_agreement", "sbic_dev", "convabuse"):
        items = dissensus.read(name, mirror=mirror.path).items.sample(2500, random_state=0)
        fields = items["fields"].map(lambda own: own[-1]) if "fields" in items else items["text"]
        ratings = pd.DataFrame({"text": fields[:300], "rating": np.arange(300) % 2})
        model = dissensus.fit(dissensus.read(ratings), recall=0.5, cache=VECTORS, **QUICK)
        limits, own = model.record.limits, fields[300:]
        sent[name] = np.mean([bool(limits.reason((text,))) for text in own])
        foreign += list(
            model.predict(SENTENCES, allow_drift=True)["review_reason"] == "other_language"
        )
        padding = HARMLESS * (1 + 2 * limits.length // len(HARMLESS))
        padded += list(model.predict(padding + own[:10])["review_reason"] == "too_long")
    truth, most = "Models of three real sets", max(sent, key=sent.get)
    statement = "A sentence in another language of the Latin script goes to review"
    yield share_row(
        statement, f"{truth}; synthetic sentences in six languages", "Never", foreign, 0.9
    )
    yield share_row("A post behind padding goes to review", truth, "Never", padded, 1)
    yield Row(
        "A model's own texts that the rules for single rows take",
        truth,
        each_of(2200, sent),
        "At most 3% in each",
        "–",
        f"At most {sent[most]:.1%} ({most})",
        sent[most] <= 0.03,
    )


def other_sources(mirror, draws=20):
    """The model is of 2,500 tweets on two topics, with an error of at most 12%."""
    table, rng = tweets(mirror), np.random.default_rng(0)
    third = sorted(set(table["topic"]))[0]
    majority = table.groupby("text")["rating"].mean() >= 0.5
    own, new = (
        rng.permutation(part["text"].unique()) for _, part in table.groupby(table["topic"] == third)
    )
    columns = ["text", "annotator", "rating"]
    with tempfile.TemporaryDirectory() as folder:
        out, first = Path(folder, "model"), table.loc[table["text"].isin(own[:2500]), columns]
        VECTORS.mkdir(parents=True, exist_ok=True)
        (out / ".cache").mkdir(parents=True)
        (out / ".cache/vectors").symlink_to(VECTORS)
        dissensus.train(first, out, max_error=0.12)
        model = Predictor(dissensus.load(out).stored, cache=VECTORS)
        others = {
            "sbic_dev": sbic_table(mirror)["text"].unique()[:1000],
            "emobank": texts_of("emobank", mirror).to_numpy()[:1000],
        }
        shares, marked = defaultdict(list), []
        for texts in (own[2500:3500], *others.values(), new):
            model.predict(texts)  # so that they are encoded in one go
        for _ in range(draws):
            usual = rng.choice(own[2500:3500], 200, False)
            marked.append((model.predict(usual)["review_reason"] == "other_source").mean())
            for name, texts in others.items():
                decided = ~model.predict([*usual[:100], *rng.choice(texts, 100, False)])["review"]
                shares[name].append(decided[100:].sum() / max(decided.sum(), 1))
        medians = {name: np.median(found) for name, found in shares.items()}
        worst = max(medians, key=medians.get)
        yield Row(
            "The share of foreign rows among the decided, where half of a batch is foreign",
            "A model of two topics of `md_agreement`, and two other sets",
            each_of(draws, medians),
            "A median of at most 25% in each",
            "No rule: a half or more",
            f"At most {medians[worst]:.0%} ({worst}); {np.mean(marked):.1%} of an ordinary batch "
            "is marked",
            medians[worst] <= 0.25,
        )

        size = model.record.ratings_for_topic
        sheet = dissensus.sample(pd.DataFrame({"text": new[:-1000]}), size=size)
        sheet = sheet[["id", "text"]].merge(table[columns])
        dissensus.train([first, sheet], out)
        model = Predictor(dissensus.load(out).stored, cache=VECTORS)
        batches = [
            model.predict(pd.Series(texts, texts))
            for texts in (rng.choice(new[-1000:], 200, False) for _ in range(draws))
        ]
        decided = pd.concat(batches).query("not review")
        share = np.mean(["drift" not in batch.attrs for batch in batches])
        error = (decided["decision"] != majority[decided.index]).mean()
        yield Row(
            "Batches of a new topic are decided, after the ratings that the message asks for",
            f"`md_agreement`'s third topic, with {size:,} items rated",
            str(draws),
            "At least 90%, with an error of at most 12%",
            "Never",
            f"{share:.0%}, with an error of {error:.1%}",
            share >= 0.9 and error <= 0.12,
        )


CHECKS = [spot_checks, rare_threads, labels_in_folders, single_rows, other_sources]
