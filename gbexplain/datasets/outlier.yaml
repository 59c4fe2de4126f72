title: One very late delivery
description: Made-up delivery times with one outlier. Compare lambda, or try a robust loss.
target: Minutes
data:
  Km: [2, 3, 5, 6, 8, 9]
  Minutes: [10, 12, 15, 17, 20, 94]
