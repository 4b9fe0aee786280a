"""The shipped model on real texts: what it sends to people, drift, numbers, and annotators."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import rel_entr
from sklearn.feature_extraction.text import TfidfVectorizer

import dissensus
from dissensus.model.predictor import Predictor
from validation.rows import VECTORS, Row, rate_row, share_row

PADDING = "We met at the station and walked to the park, where the children played all day. " * 29


def sbic_table(mirror):
    """A row for each rating of `sbic_dev`."""
    ratings = dissensus.read("sbic_dev", mirror=mirror.path).ratings
    texts = np.array(ratings.items.texts(slice(None)), object)[ratings.item]
    return pd.DataFrame(
        {"text": texts, "annotator": ratings.annotator.codes, "rating": ratings.level}
    )


def texts_of(name, mirror):
    return dissensus.read(name, mirror=mirror.path).items["text"]


def unfamiliar_texts(mirror):
    table, rng = sbic_table(mirror), np.random.default_rng(0)
    posts = rng.permutation(table["text"].unique())
    rated, own = table[table["text"].isin(posts[:1500])], posts[1500:]
    trained = dissensus.fit(dissensus.read(rated), max_error=0.15, cache=VECTORS)
    model = Predictor(trained.stored, cache=VECTORS)  # the same model, encoding each text once

    abusive = table.groupby("text")["rating"].mean().nlargest(30).index
    unreadable = [*texts_of("armis", mirror), *(PADDING + abusive), *(abusive + " " + PADDING)]
    decided = (~model.predict(unreadable, allow_drift=True)["review"]).sum()
    usual = model.predict(own)
    sent = usual["review_reason"].isin(["too_long", "other_script"]).mean()
    yield Row(
        "Arabic tweets and padded posts that are decided; own posts that go to review as "
        "unreadable",
        "A model of 1,500 posts of `sbic_dev`; `armis`",
        "1",
        "None; at most 2%",
        "Deciding all, or none",
        f"{decided} of {len(unreadable):,}; {sent:.1%}",
        decided == 0 and sent <= 0.02,
    )

    def is_stopped(texts):
        return "drift" in model.predict(texts).attrs

    tweets = texts_of("md_agreement", mirror).sample(2000, random_state=0).to_numpy()
    model.predict(tweets)  # so that they are encoded in one go
    found = [is_stopped(rng.choice(tweets, 200, False)) for _ in range(40)]
    truth = "That model, on batches of 200 from `md_agreement`"
    yield share_row("A drifted batch is found", truth, "Never", found, 0.95)

    # A thread is a post with the nine that share most of its words.
    posts, words = np.array(own, object), TfidfVectorizer().fit_transform(own)
    threads = np.argsort(-(words @ words.T).toarray(), 1)[:, :10]
    batches = {
        **{
            f"{size} posts": lambda size=size: rng.choice(posts, size, False)
            for size in (20, 200, 1500)
        },
        "copies": lambda: np.append(rng.choice(posts, 140), rng.choice(posts, 2).repeat(30)),
        "threads": lambda: posts[rng.choice(threads, 20).ravel()],
    }
    stopped = {name: [is_stopped(draw()) for _ in range(40)] for name, draw in batches.items()}
    yield rate_row(
        "A random batch of its own posts is stopped",
        "That model, on the other posts",
        "Never",
        stopped,
        0.01,
    )


def numbers_beside_texts(mirror):
    """A number that knows much, a little or nothing of the ratings of `sbic_dev`."""
    table = sbic_table(mirror)
    rng, ratios = np.random.default_rng(0), {}
    means = table.groupby("text")["rating"].mean()
    for name, noise in {"good": 0.2, "weak": 1, "useless": 100}.items():
        score = means + rng.normal(0, noise, len(means))
        rated = dissensus.read(
            table.assign(score=table["text"].map(score)),
            text="text",
            rating="rating",
            annotator="annotator",
        )
        both, text = (
            dissensus.fit(rated, numbers=own, cache=VECTORS).test["kl"] for own in (["score"], None)
        )
        items = rated.items
        counts = np.stack(items["counts"])
        x, is_test = items["text"].map(score).to_numpy()[:, None], items["split"] == "test"
        alone = dissensus.SoftLabelClassifier(random_state=0).fit(x[~is_test], counts[~is_test])
        p = counts[is_test] / counts[is_test].sum(1, keepdims=True)
        ratios[name] = both / min(text, rel_entr(p, alone.predict_proba(x[is_test])).sum(1).mean())
    yield Row(
        "With `--numbers`, the test KL over the better of the text's and the number's alone",
        "`sbic_dev` with a synthetic score",
        "1 for each of 3 scores",
        "At most 1.005",
        "1",
        ", ".join(f"{ratio:.2f} with a {name} score" for name, ratio in ratios.items()),
        max(ratios.values()) <= 1.005,
    )


def each_annotator(mirror):
    rated = dissensus.read("paraphrase", mirror=mirror.path)
    model = dissensus.fit(rated, per_annotator=True, cache=VECTORS)
    with TemporaryDirectory() as folder:
        out, items = (
            Path(folder, "predictions.csv"),
            mirror.path / "paraphrase/Paraphrase_test.json",
        )
        dissensus.predict(model, items, out=out, annotator_column="annotators")
        result = dissensus.score(rated, out)
    ours, usual = result["metrics"]["distance"]["value"], result["most_frequent"]["distance"]
    yield Row(
        "The distance of predictions for each annotator",
        "The test items of `paraphrase`",
        "1",
        "At most 0.14",
        f"The most frequent rating: {usual:.3f}",
        f"{ours:.3f}",
        ours <= 0.14,
    )


CHECKS = [numbers_beside_texts, each_annotator, unfamiliar_texts]
