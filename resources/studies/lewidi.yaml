# The LeWiDi shared tasks on their own splits. Equal texts stay apart, as they do there. Their
# metrics are cross_entropy on two classes (2023) and emd, the Wasserstein distance (2025); the class
# prior is the training-mean baseline. Add finetuned to the models where there is time for it.
datasets:
  - {name: hs_brexit, pool: false}
  - {name: md_agreement, pool: false}
  - {name: armis, pool: false, encoders: [multilingual, multilingual_mpnet]}
  - name: convabuse
    pool: false
    recode: {1: other, 0: other, -1: abusive, -2: abusive, -3: abusive}
    scale: [other, abusive]
    positive_from: abusive
  - {name: paraphrase, pool: false, conditions: [likert_soft/emd], encoders: [sbert, mpnet]}
encoders: [sbert, mpnet+toxic_bert]
models: [tuned]
conditions: [likert_soft/cum_ce]
seeds: 5
