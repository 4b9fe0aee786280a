credit: Wikipedia Talk Labels, Aggression, Wulczyn et al. (2017); labels CC0, text CC BY-SA
path: aggression_annotations.tsv
texts: aggression_annotated_comments.tsv
sources:
  aggression_annotations.tsv:
    url: https://ndownloader.figshare.com/files/7394506
    sha256: fe2629c30be695ae723704aa957bd34ae2331c83c4397015b9651e1e322f802d
  aggression_annotated_comments.tsv:
    url: https://ndownloader.figshare.com/files/7038038
    sha256: 545dd5f16eeab5c9ca70d9edc034b0810e1e20c1dec660e297dc2c21826e5682
item: rev_id
text: comment
annotator: worker_id
rating: aggression_score
replace: {NEWLINE_TOKEN: "\n", TAB_TOKEN: "\t"}
scale: [3, 2, 1, 0, -1, -2, -3]  # very friendly to very aggressive
positive_from: -1
subsample: {level: 0, items: 22981}  # the size in Zhang and Çöltekin, who give no rule
