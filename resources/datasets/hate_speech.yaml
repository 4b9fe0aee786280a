credit: Measuring Hate Speech, Kennedy et al. (2020) and Sachdeva et al. (2022), CC BY 4.0
path: measuring-hate-speech.parquet
sources:
  measuring-hate-speech.parquet:
    url: https://huggingface.co/datasets/ucberkeley-dlab/measuring-hate-speech/resolve/5468f6e118396646b02a2f691e771f6b6d9502ea/measuring-hate-speech.parquet
    sha256: 6819525ce61bc24344df9fc3f7bf48270b31038273cc27c67fc225b51433b0e1
item: comment_id
text: text
annotator: annotator_id
rating: hatespeech
recode: {0: "no", 1: unclear, 2: "yes"}
scale: ["no", unclear, "yes"]
positive_from: unclear
min_ratings: 4
