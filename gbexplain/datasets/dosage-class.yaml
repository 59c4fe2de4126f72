title: Drug dosage, effective or not
description: Classification with log-odds. Two root splits tie, and the lesson's is forced.
source: After Josh Starmer's StatQuest lesson on XGBoost for classification.
target: Effective
data:
  Dosage: [2, 8, 12, 18]
  Effective: [0, 1, 1, 0]
settings:
  algo: xgb
  base: 0.5
  eta: 0.3
  lambda: 0
  depth: 2
  iterations: 1
  force: Dosage < 15
