# A worker's one rating stands on a row for each stereotype that they wrote: see `repeats`.
credit: Social Bias Inference Corpus v2, Sap et al. (2020), CC BY 4.0
path: [SBIC.v2.trn.csv, SBIC.v2.dev.csv, SBIC.v2.tst.csv]
sources:
  SBIC.v2.trn.csv: &archive
    url: https://maartensap.com/social-bias-frames/SBIC.v2.tgz
    archive: SBIC.v2.tgz
    archive_sha256: 07cabae1ee0289392ea11b494c0012578bd39a582d58dc5ebd8edc3deda6bc5b
  SBIC.v2.dev.csv: *archive
  SBIC.v2.tst.csv: *archive
text: post
annotator: WorkerId
rating: offensiveYN
recode: {0: "no", 0.5: maybe, 1: "yes"}
scale: ["no", maybe, "yes"]
positive_from: maybe
min_ratings: 3
