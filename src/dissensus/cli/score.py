"""`dissensus score`."""

from argparse import Namespace

from dissensus.api.ratings import read_files
from dissensus.api.scoring import score_questions
from dissensus.cli import outcome, sources
from dissensus.core.errors import counted, listing, quoted
from dissensus.display.judges import judges_text
from dissensus.display.scores import files_of, scores_text


def main(args: Namespace) -> int:
    """Print the metrics of a file of predictions, of two and their differences, or of answers."""
    requirements, results = outcome.requirements(args), {}
    for question, result, decisions in score_questions(
        read_files(sources.only_dataset(args)),
        args.predictions,
        args.baseline,
        args.probability,
        args.answer or [],
        args.epsilon,
        args.slice_by,
    ):
        results[question] = result
        how_read = [f"{part['file']}: matched by {part['matched_by']}" for part in files_of(result)]
        if result["positive"]:
            how_read.append(f"positive levels: {listing(result['positive'])}")
        if question:
            outcome.note(args, f"Question: {quoted(question)}")
        text = judges_text(result) if args.answer else scores_text(result)
        outcome.show(args, text, result, decisions + how_read)
    if unrated := max(result.get("unrated_rows", 0) for result in results.values()):
        outcome.note(
            args,
            f"Nobody rated the items of {counted(unrated, 'row')}. `dissensus estimate` uses those "
            "too, to say what people would make of them all.",
        )
    return outcome.finish(args, results, requirements)
