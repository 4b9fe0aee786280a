credit: Toxicity perspectives, Kumar et al. (2021), given on request and not to be passed on
path: toxicity_ratings.json
sources:
  toxicity_ratings.json:
    request: https://data.esrg.stanford.edu/study/toxicity-perspectives
shape: long
text: comment
rating: ratings.toxic_score
scale: [0, 1, 2, 3, 4]
positive_from: 2
min_ratings: 5
