"""Stands in for the annotators of the gate's guide: python fill.py SHEET FILLED.

The ratings are synthetic. They follow the steps that a response gets right, with some noise.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

LEANS = {"ann": -0.3, "bob": 0.3}

sheet, filled = pd.read_csv(sys.argv[1]), Path(sys.argv[2])
quality = sheet["response"].str.extract(r"gets (\d+)")[0].astype(int) / 2
noise = np.random.default_rng(0).normal(0, 0.4, len(sheet))
rating = quality + sheet["annotator"].map(LEANS).fillna(0) + noise
filled.parent.mkdir(exist_ok=True)
sheet.assign(rating=rating.round().clip(1, 5).astype(int)).to_csv(filled, index=False)
