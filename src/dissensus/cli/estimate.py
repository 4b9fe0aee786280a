"""`dissensus estimate`."""

from argparse import Namespace

from dissensus.api.estimates import ESTIMATE_FILES, Estimated, estimate_questions
from dissensus.api.ratings import each_question, read_files
from dissensus.cli import outcome, sources
from dissensus.config.values import comma_list
from dissensus.display.estimates import estimates_text
from dissensus.evaluation.population import Options


def main(args: Namespace) -> int:
    """Print what people would say of all the items, and write the tables and page if asked."""
    requirements = outcome.requirements(args)
    if args.out:
        ESTIMATE_FILES.check_free(args.out)
    ratings = read_files(sources.only_dataset(args))
    sides = comma_list(args.pair) if args.pair else []
    options = Options(
        args.answer or [], args.probability, args.slice_by, args.against, args.paired_by, sides
    )
    results = estimate_questions(ratings, args.answers, options)
    for question, rated in each_question(ratings).items():
        result = results[question]
        outcome.show(args, estimates_text(result, question), result, rated._ratings.log.decisions)
    if args.out:
        Estimated(results).save(args.out)
        outcome.note(args, f"Page: {args.out / ESTIMATE_FILES.page}, with its tables beside it")
    return outcome.finish(args, results, requirements)
