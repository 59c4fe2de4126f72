# The figures of the circulating house lesson for XGBoost. It takes Size < 950, which is not the best.
# gbexplain grade house lesson-xgb.answers.yaml
student: lesson-xgb
base: 154
iteration1:
  gradients: [34, 24, 4, -16, -46]
  hessians: [1, 1, 1, 1, 1]
  root: {split: Size < 950, gain: 1962.33}
  L: {G: 58, H: 2, weight: -19.33}
  R: {G: -58, H: 3, weight: 14.5}
  predictions: [134.67, 134.67, 168.5, 168.5, 168.5]
