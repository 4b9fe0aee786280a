import pytest
import yaml

from dissensus import config, locations
from dissensus.errors import InputError

MINE = "name: mine, path: r.csv"


def parse(text):
    return config.parse_study(yaml.safe_load(text), "study.yaml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 3", ['unknown key "seed"', '"seeds"']),
        ("seeds: 0", ["seeds", "1"]),
        ("seeds: [0, 1]", ["seeds", "integer"]),
        ("conditions: [likert_soft/cumce]", ["conditions", "unknown loss", '"cum_ce"']),
        ("conditions: [likert_sof/cum_ce]", ["conditions", "unknown label", '"likert_soft"']),
        ("conditions: [likert_soft/bce]", ["conditions", "likert_soft/bce", "cum_ce"]),
        ("conditions: [binary_soft/cramer]", ["conditions", "binary_soft/cramer", '"bce"']),
        ("conditions: [likert_soft]", ["conditions", "label/loss"]),
        ("conditions: [binary_soft/bce, binary_soft/bce]", ["conditions", "twice"]),
        ("datasets: [vadr]", ["datasets", '"vader"']),
        ("datasets: vader", ["datasets", "list"]),
        ("datasets: []", ["datasets", "at least 1"]),
        ("datasets: [{name: vader, min_rating: 3}]", ["datasets: vader", '"min_ratings"']),
        ("datasets: [{name: vader, positive_from: 7}]", ["positive_from", "not on the scale"]),
        ("datasets: [{name: vader, positive_from: -4}]", ["positive_from", "every level"]),
        ("datasets: [{name: mine, text: t}]", ["datasets: mine: path", "needed"]),
        ("datasets: [{name: ../up, path: r.csv}]", ["name", "folder"]),
        (f"datasets: [{{{MINE}, scale: [no, maybe, yes]}}]", ["mine: scale", "quotes"]),
        (f"datasets: [{{{MINE}, scale: [1, 2, 2.0]}}]", ["scale", "twice"]),
        (f"datasets: [{{{MINE}, nominal: true}}]", ["conditions", "normalised/ce"]),
        (f"datasets: [{{{MINE}, nominal: true, conditions: [normalised/cum_ce]}}]", ["ordered"]),
        ("datasets: [{name: mine, path: {train: a.csv, dev: b.csv}}]", ["path", "validation"]),
        ("encoders: [sbrt]", ["encoders", '"sbert"']),
        ("encoders: [{name: e5}]", ["encoders: e5: model", "needed"]),
        ("models: [mpl]", ["models", '"mlp"']),
        ("models: [{name: wide, hiden: [8]}]", ["models: wide", '"hidden"']),
        ("temperatures: [0, 1]", ["temperatures", "greater than 0"]),
        ("published: zhang", ["published", "zhang_coltekin"]),
        ("{flag_precision: 0.9, flag_recall: 0.9}", ["flag_precision", "one"]),
    ],
)
def test_a_bad_config_names_the_file_the_key_and_the_remedy(text, words):
    with pytest.raises(InputError) as error:
        parse(text)
    assert all(word in str(error.value) for word in ["study.yaml", *words]), error.value


def test_the_default_is_the_quick_start():
    study = parse("{}")
    (vader,) = study.datasets
    assert (vader.name, len(study.runs_of(vader))) == ("vader", 25)
    assert not any(source.url for source in vader.sources.values())


def test_the_papers_study_has_560_runs_with_a_split_each():
    study = config.parse_study(config.read_yaml(locations.STUDIES / "zhang_coltekin.yaml"))
    assert [len(study.runs_of(dataset)) for dataset in study.datasets] == [2 * 7 * 10] * 4
    assert study.resplit and study.datasets[0].repeats == "keep"


def test_an_entry_overrides_the_catalogue_and_the_studys_lists():
    study = parse("datasets: [{name: sbic_dev, min_ratings: 2, encoders: [roberta]}, vader]")
    sbic, vader = study.datasets
    assert (sbic.min_ratings, sbic.rating) == (2, ["offensiveYN"])
    assert [study.encoders_of(each)[0].name for each in (sbic, vader)] == ["roberta", "sbert"]


def test_a_missing_file_or_mirror_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"mine: there is no file .*r\.csv"):
        config.check_paths(parse(f"datasets: [{{name: mine, path: {tmp_path}/r.csv}}]"))
    with pytest.raises(InputError, match="mirror: there is no folder"):
        config.check_paths(parse(f"mirror: {tmp_path}/gone"))


def test_broken_yaml_names_its_line(write):
    with pytest.raises(InputError, match=r"c\.yaml, line 2"):
        config.read_yaml(write("seeds: 3\ndatasets: vader: 1\n", "c.yaml"))
