"""FasterRisk, which pins old libraries and so runs under an interpreter of its own.

    PYTHON benchmarks/faster_risk.py FOLD.npz CONDITIONS

It replaces the file with the chances of the test rows, the conditions and the CPU seconds of the fit.
"""

import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

path, conditions = sys.argv[1], int(sys.argv[2])
fold = dict(np.load(path))
start = time.process_time()
optimizer = RiskScoreOptimizer(X=fold["train"], y=2.0 * fold["labels"] - 1, k=conditions)
optimizer.optimize()
multiplier, intercept, points = optimizer.get_models(0)
seconds = time.process_time() - start
chances = RiskScoreClassifier(multiplier, intercept, points).predict_prob(fold["test"])
np.savez(path, chances=chances, conditions=np.count_nonzero(points), seconds=seconds)
