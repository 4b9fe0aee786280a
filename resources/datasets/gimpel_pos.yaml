credit: Tweets and gold tags of Gimpel et al. (2011), crowd tags of Hovy et al. (2014)
# The second file has gold tags alone. Test items are drawn from the rated tweets.
path: {train: gimpel_crowdsourced-tf.tsv, validation: lowlands.test.tsv}
sources:
  gimpel_crowdsourced-tf.tsv:
    url: https://raw.githubusercontent.com/copenlu/aggregating-crowd-annotations-ood/eecaa50a32e11f205f40a0961b5f286e3e33f110/data/POS/gimpel_crowdsourced-tf.tsv
    sha256: 5cbf346f9910cc1109eb0e8585ffca9424916e275f0cb5a773d0ae19126f0ae2
  lowlands.test.tsv:
    url: https://raw.githubusercontent.com/copenlu/aggregating-crowd-annotations-ood/eecaa50a32e11f205f40a0961b5f286e3e33f110/data/POS/lowlands.test.tsv
    sha256: 5960a200a988f036cdb3dc3ae6330af28bddfbc94f4524cb5adba04cb43cfa49
format: gimpel
shape: long
item: id
text: sentence
span: [start, end]
annotator: annotator
rating: tag
gold: gold
nominal: true
scale: [NOUN, VERB, ADJ, ADV, PRON, DET, ADP, NUM, CONJ, PRT, ".", X]
shares: [0.72, 0.14, 0.14]  # a seventh for testing, as in the paper; the rest trains
