# The dev member of `offensive` alone: about a ninth of its posts.
credit: Social Bias Inference Corpus v2 (dev part), Sap et al. (2020), CC BY 4.0
published_as: offensive
path: SBIC.v2.dev.csv
sources:
  SBIC.v2.dev.csv:
    url: https://maartensap.com/social-bias-frames/SBIC.v2.tgz
    archive: SBIC.v2.tgz
    archive_sha256: 07cabae1ee0289392ea11b494c0012578bd39a582d58dc5ebd8edc3deda6bc5b
text: post
annotator: WorkerId
rating: offensiveYN
recode: {0: "no", 0.5: maybe, 1: "yes"}
scale: ["no", maybe, "yes"]
positive_from: maybe
min_ratings: 3
