"""`dissensus export`."""

from argparse import Namespace

from dissensus.cli import aims
from dissensus.serving import export
from dissensus.serving.onnx_export import as_onnx
from dissensus.serving.questions import question_folders
from dissensus.workflow.stored_models import open_models


def main(args: Namespace) -> int:
    """Write the model in ONNX; for several questions, a folder for each."""
    models, out = open_models(args.model), args.onnx.resolve()
    names = [model.record.dataset for model in models]
    folders = question_folders(out, names) if len(models) > 1 else [out]
    for folder in folders:
        export.check_replaceable(folder, onnx=True)
    models = aims.applied(models, aims.asked(args), aims.fresh_ratings(args))
    for folder, model in zip(folders, models, strict=True):
        export.write(folder, as_onnx(model))
        if model.record.review:
            print(model.record.review)
        print(f"Wrote {folder}. Its README.md has the lines that serve it.")
    return 0
