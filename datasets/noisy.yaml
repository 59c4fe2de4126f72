title: A noisy wave
description: Made-up sales, a sine wave plus noise. Deep trees learn the noise and overfit.
target: Sales
data:
  Day: [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
    21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40]
  Sales: [
    67, 60, 60, 47, 62, 63, 67, 64, 69, 66, 59, 76, 75, 80, 65, 59, 56, 45, 62, 42,
    39, 44, 54, 41, 29, 29, 38, 30, 24, 28, 36, 46, 21, 28, 28, 17, 31, 33, 53, 46]
settings: {eta: 0.3, depth: 4, iterations: 20, holdout: 0.3}
