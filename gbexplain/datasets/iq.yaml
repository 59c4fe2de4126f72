title: IQ by age
description: Three rows on which lambda and gamma decide whether a split is kept.
target: IQ
data:
  Age: [8, 12, 14]
  IQ: [20, 34, 38]
settings: {algo: xgb, base: 30, eta: 0.3, lambda: 0, gamma: 130, iterations: 1}
