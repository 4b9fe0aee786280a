credit: EmoBank (readers' valence), Buechel and Hahn (2017), CC BY-SA 4.0
path: individual_reader_ratings.csv
texts: raw.csv
sources:
  individual_reader_ratings.csv:
    url: https://raw.githubusercontent.com/JULIELab/EmoBank/248ce2a43e165a66d31aeaed83cff9641d6654e0/corpus/individual_reader_ratings.csv
    sha256: 059bdadbdc1179b29c168b96f1e0c0a31fc2b0bab5e4103bf6cf3b3e6d53e7bf
  raw.csv:
    url: https://raw.githubusercontent.com/JULIELab/EmoBank/248ce2a43e165a66d31aeaed83cff9641d6654e0/corpus/raw.csv
    sha256: 27e5218df8e6fd8c66ec997accf467889be5b7c18948d649a21f718c7f53215c
item: id
text: text
rating: V
unless: {V: 1, A: 1, D: 1}  # the authors' published means leave these rows out too
scale: [1, 2, 3, 4, 5]
positive_from: 4
