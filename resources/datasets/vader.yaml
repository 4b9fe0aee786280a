credit: VADER sentiment lexicon, Hutto and Gilbert (2014), MIT licence
path: vader_lexicon.txt
sources:
  vader_lexicon.txt:
    package: vaderSentiment
    sha256: 1ec9c6e9ee19aade328f8beb393a6afa71a5bb3acf7d3cc22d4ef568df374bf5
columns: [token, mean, sd, ratings]
separator: "\t"
shape: list
text: token
rating: ratings
scale: [-4, -3, -2, -1, 0, 1, 2, 3, 4]
positive_from: 1
