from functools import partial

import pytest
import yaml

import dissensus
from dissensus.core import locations
from dissensus.core.checking import read_yaml
from dissensus.core.errors import InputError
from dissensus.core.runs import Condition
from dissensus.reading.assemble.attributes import read_columns
from dissensus.reading.reader import read_ratings
from dissensus.reading.settings import Reading
from dissensus.render.display_names import readable, system_name
from dissensus.study import parsing
from dissensus.study.user_paths import available, check_paths
from dissensus.training.parsing import parse_model

MINE = "name: mine, path: r.csv"


def parse(text):
    return parsing.parse_study(yaml.safe_load(text), "study.yaml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 3", ['unknown key "seed"', '"seeds"']),
        ("seeds: 0", ["seeds", "1"]),
        ("seeds: [1, 1]", ["seeds", "distinct"]),
        ("seeds: 1000000000000", ["seeds", "10,000"]),
        ("device: gpu", ["device", "cuda"]),
        ("figure_formats: [jpg]", ["figure_formats", "png"]),
        ("conditions: [likert_soft/cumce]", ["conditions", "unknown loss", '"cum_ce"']),
        ("conditions: [likert_sof/cum_ce]", ["conditions", "unknown label", '"likert_soft"']),
        ("conditions: [likert_soft/bce]", ["conditions", "likert_soft/bce", "cum_ce"]),
        ("conditions: [binary_soft/cramer]", ["conditions", "binary_soft/cramer", '"bce"']),
        ("conditions: [likert_soft]", ["conditions", "label/loss"]),
        ("conditions: [binary_soft/bce, binary_soft/bce]", ["conditions", "twice"]),
        ("datasets: [vadr]", ["datasets", '"vader"']),
        ("datasets: vader", ["datasets", "list"]),
        ("datasets: []", ["datasets", "is empty"]),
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
        ("conditions: [likert_hard/dirichlet]", ["conditions", "does not fit"]),
        ("conditions: [mean/ce]", ["conditions", '"mse"']),
        ("models: [{name: m, like: tunde}]", ["like", '"tuned"']),
        ("models: [mlp, {name: mlp_ats, after: mpl}]", ["mlp_ats: after", '"mlp"']),
        ("models: [mlp, {name: mlp_ats, after: mlp}]", ["accuracy", "binary_hard/bce"]),
        ("models: [{name: tuned, finetune: true}]", ["tuned", "frozen encoder"]),
        ("models: [{name: regression, ats: true}]", ["regression", "one layer"]),
        ("{models: [mlp_ats], conditions: [mean/mse]}", ["mlp_ats", "scales logits"]),
        ("encoders: [features]", ["encoders", "does not suit vader"]),
        ("{budget: true, conditions: [binary_hard/bce]}", ["budget", "likert_soft"]),
        (f"datasets: [{{{MINE}, span: [start], text: t}}]", ["span", "two columns"]),
        (f"datasets: [{{{MINE}, images: i, features: f.npy}}]", ["features and images"]),
        (f"datasets: [{{{MINE}, row: n}}]", ["row", "features or images"]),
        (f"datasets: [{{{MINE}, soft_label: majority}}]", ["soft_label", "no distribution"]),
        (
            f"datasets: [{{{MINE}, images: i, models: [{{name: m, finetune: true}}]}}]",
            ["whole texts"],
        ),
        ("encoders: [sbrt]", ["encoders", '"sbert"']),
        ("encoders: [{name: e5}]", ["encoders: e5: model", "needed"]),
        ("models: [mpl]", ["models", '"mlp"']),
        ("models: [{name: wide, hiden: [8]}]", ["models: wide", '"hidden"']),
        ("temperatures: [0, 1]", ["temperatures", "greater than 0"]),
        ("select_by: brer", ["select_by", "unknown metric", '"brier"']),
        ("select_by: ece", ["select_by", "perfect model"]),
        ("{select_by: kl, conditions: [binary_hard/bce]}", ["select_by", "does not apply"]),
        ("conditions: [likert_soft/mine.py]", ["unknown loss", "module:function"]),
        ("published: zhang", ["published", "zhang_coltekin"]),
        ("{precision: 0.9, recall: 0.9}", ["precision", "one"]),
    ],
)
def test_a_bad_config_names_the_file_the_key_and_the_remedy(text, words):
    with pytest.raises(InputError) as error:
        parse(text)
    assert all(word in str(error.value) for word in ["study.yaml", *words]), error.value


def test_the_quick_start_has_30_runs_and_needs_no_download():
    study = parsing.parse_study(read_yaml(locations.QUICK_START))
    (vader,) = study.datasets
    assert (vader.name, len(study.grid(vader).runs("sbert"))) == ("vader", 30)
    assert not any(source.url for source in vader.sources.values())


def test_the_papers_study_has_560_runs_with_a_split_each():
    study = parsing.parse_study(read_yaml(locations.STUDIES / "zhang_coltekin.yaml"))
    runs = [study.grid(d).runs(e.name) for d in study.datasets for e in study.encoders_of(d)]
    assert list(map(len, runs)) == [7 * 10] * 8
    assert study.resplit and study.datasets[0].repeats == "keep"


def test_the_second_papers_study_has_four_losses_and_then_ats_at_their_loss_and_the_winner(write):
    given = read_yaml(locations.STUDIES / "uma_almanea_poesio.yaml")
    study = available(parsing.parse_study(given))
    assert [len(study.grid(d).runs("e")) for d in study.datasets] == [180, 180, 60, 60]
    both = study.grid(study.datasets[0]).runs("e", lambda model: Condition("softmax", "sse"))
    assert [(run.model, run.loss) for run in both[120::30]] == [
        (model, loss) for model in ("mlp_ats", "mlp_ats_item") for loss in ("kl", "sse")
    ]
    mirror = str(write("", "pdis/pdis.csv").parents[1])
    assert available(parsing.parse_study(given | {"mirror": mirror})).datasets[1].name == "pdis"


def test_a_built_in_encoder_is_pinned_unless_its_model_is_replaced():
    study = parse("encoders: [sbert, {name: roberta, model: mine/other}]")
    assert [len(encoder.revision or "") for encoder in study.encoders] == [40, 0]


def test_images_and_features_get_encoders_that_can_read_them():
    text = "datasets: [vader, labelme, cifar10h]\nconditions: [normalised/ce]"
    for more, wanted in (("", "dinov2"), ("\nencoders: [sbert, resnet50]", "resnet50")):
        study = parse(text + more)
        assert [study.encoders_of(d)[0].name for d in study.datasets] == [
            "sbert",
            "features",
            wanted,
        ]


def test_an_entry_overrides_the_catalogue_and_the_studys_lists():
    study = parse("datasets: [{name: sbic_dev, min_ratings: 2, encoders: [roberta]}, vader]")
    sbic, vader = study.datasets
    assert (sbic.min_ratings, sbic.rating) == (2, ["offensiveYN"])
    assert [study.encoders_of(each)[0].name for each in (sbic, vader)] == ["roberta", "sbert"]


def test_a_missing_file_or_mirror_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"mine: there is no file .*r\.csv"):
        check_paths(parse(f"datasets: [{{name: mine, path: {tmp_path}/r.csv}}]"))
    with pytest.raises(InputError, match="mirror: there is no folder"):
        check_paths(parse(f"mirror: {tmp_path}/gone"))


def test_broken_yaml_names_its_line(write):
    with pytest.raises(InputError, match=r"c\.yaml, line 2"):
        read_yaml(write("seeds: 3\ndatasets: vader: 1\n", "c.yaml"))


def test_an_edit_to_the_quick_start_changes_no_other_study(write, monkeypatch):
    before = parse("seeds: 3")
    monkeypatch.setattr(locations, "QUICK_START", write("models: [mlp, tuned]", "config.yaml"))
    assert parse("seeds: 3") == before
    assert read_yaml(locations.DEFAULTS).keys() == type(before).model_fields.keys() - {
        "outside_models"
    }


@pytest.mark.parametrize("loss", ["gone:hinge", "mine:gone"])
def test_an_own_loss_that_is_not_there_is_refused_before_any_job(loss, write):
    folder = write("def hinge(logits, target): ...", "mine.py").parent
    check_paths(parse(f"{{loss_folder: {folder}, conditions: ['likert_soft/mine:hinge']}}"))
    with pytest.raises(InputError, match=r"no module \w+ with a function.*loss_folder"):
        check_paths(parse(f"{{loss_folder: {folder}, conditions: ['likert_soft/{loss}']}}"))


def test_the_kind_linear_has_no_hidden_layer():
    assert parse_model({"name": "lin", "kind": "linear"}).hidden == []
    with pytest.raises(InputError, match="the kind linear is one layer"):
        parse_model({"name": "lin", "kind": "linear", "hidden": [512, 256]})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("display_names: {vadr: V}", 'nothing in the study is called "vadr"'),
        ("analyses: [transfers]", 'Did you mean "transfer"'),
        ("datasets: [{name: vader, test_on: [emobank]}]", "List it under `datasets` too"),
        ("predict: {posts: posts.csv}", "each file needs a `model`"),
        ("{datasets: [aggression], encoders: [mpnet+toxic_bert]}", "was trained on the texts"),
        ("encoders: [{name: mpnet, max_tokens: 9}, mpnet+sbert]", '"mpnet" is listed twice'),
        ("{select_by: distance, per_annotator: true}", "does not apply"),
    ],
)
def test_a_name_or_a_pairing_that_cannot_work_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        parsing.parse_study(yaml.safe_load(text))


@pytest.mark.parametrize("key", ["my:focal", "my:focal(gamma=[1, 2])"])
def test_a_display_name_survives_a_new_value_of_a_sweep(key):
    conditions = ["likert_soft/my:focal(gamma=[1,2,3])"]
    study = parsing.parse_study({"conditions": conditions, "display_names": {key: "Focal"}})
    with readable(study.display_names):
        assert system_name("mlp", *study.conditions[0]) == "Likert soft, Focal"


def test_a_folder_of_splits_serves_as_a_path_and_nan_is_no_group(write, tmp_path):
    rows = "".join(f"text {k},{k % 3},{['nan', 'north'][k % 2]}\n" for k in range(6))
    for side in ("train", "test"):
        write(f"text,rating,region\n{rows}".replace("text ", side), f"data/{side}.csv")
    config = write(f"datasets: [{{name: mine, path: {tmp_path / 'data'}}}]", "study.yaml")
    rated = dissensus.read(config)
    assert set(rated.items["split"]) >= {"train", "test"} and len(rated.items) == 12
    read = partial(read_ratings, [tmp_path / "data/train.csv"])
    columns = read_columns(read, Reading(), ["region"], [], None)
    assert columns.attributes["items:region"].names == ["north"]
