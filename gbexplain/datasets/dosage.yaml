title: Drug dosage
description: A tree of depth 2, pruned from the bottom up.
source: After Josh Starmer's StatQuest lesson on XGBoost for regression.
target: Effect
data:
  Dosage: [10, 20, 25, 35]
  Effect: [-10, 7, 8, -7]
settings: {algo: xgb, base: 0.5, eta: 0.3, lambda: 0, depth: 2, iterations: 1}
