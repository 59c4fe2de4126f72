# The figures of the circulating house lesson for gradient boosting, digits cut off as it cuts them.
# gbexplain grade house lesson-gb.answers.yaml --algo gb
student: lesson-gb
base: 154
iteration1:
  residuals: [-34, -24, -4, 16, 46]
  root: {split: Size < 1050, split_sse: 916.5}
  L: {weight: -20.66}
  R: {weight: 31}
  predictions: [151.93, 151.93, 151.93, 157.1, 157.1]
