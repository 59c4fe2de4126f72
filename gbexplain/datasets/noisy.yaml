title: A noisy wave
description: Made-up sales, a sine wave plus noise. Deep trees learn the noise and overfit.
target: Sales
data:
  Day: [
    7, 11, 13, 14, 18, 21, 22, 23, 24, 25, 26, 27, 29, 33, 35, 36, 38, 40, 41, 43,
    47, 49, 51, 55, 56, 57, 58, 61, 64, 65, 67, 70, 71, 72, 73, 75, 88, 89, 95, 98]
  Sales: [
    73, 75, 66, 99, 60, 84, 84, 76, 85, 93, 77, 76, 82, 75, 79, 70, 68, 41, 59, 83,
    50, 53, 73, 37, 45, 66, 47, 50, 33, 41, 51, 30, 58, 49, 41, 43, 32, 54, 79, 70]
settings: {eta: 0.3, depth: 4, iterations: 20, holdout: 0.3}
