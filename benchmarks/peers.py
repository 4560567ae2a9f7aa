"""Other learners behind one face: `fit(X, y)` returns a predictor, its conditions and its fit time."""

import re
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import aether

WEKA = Path("/usr/share/java/weka.jar")
JRIP_LIMIT = 90  # seconds
ALPHAS = [0, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2]

warnings.filterwarnings("ignore", module="sklearn")


def timed(work):
    """The result, and the CPU seconds of all threads."""
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def _numeric(X, few_values=4):
    """Scaled numbers, and one-hot text and few-valued numbers. Only our times include such work."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False, drop="if_binary")
    numeric = list(X.select_dtypes("number"))
    few = [name for name in X if name not in numeric or 2 < X[name].nunique() <= few_values]
    return make_column_transformer((numbers, numeric), (text, few)).fit(X).transform


def ours(X, y):
    certificate, seconds = timed(lambda: aether.learn_table(X, y))
    return lambda rows: np.array(certificate.predict(rows)), certificate.condition_count, seconds


def pruned_tree(X, y):
    encode = _numeric(X)
    folds = KFold(3, shuffle=True, random_state=0)
    search, encoded = (
        GridSearchCV(DecisionTreeClassifier(random_state=0), {"ccp_alpha": ALPHAS}, cv=folds),
        encode(X),
    )
    _, seconds = timed(lambda: search.fit(encoded, y))
    return lambda rows: search.predict(encode(rows)), search.best_estimator_.get_n_leaves() - 1, seconds


def mlp(X, y):
    encode = _numeric(X, few_values=13 if X.shape[1] <= 20 else 4)  # wide inputs would only get slower
    network, encoded = MLPClassifier((64, 64), random_state=0), encode(X)
    _, seconds = timed(lambda: network.fit(encoded, y))
    return lambda rows: network.predict(encode(rows)), np.nan, seconds


def lightgbm(X, y):
    """Its defaults, with a little regularisation: without it, a class of two rows makes it diverge."""
    from lightgbm import LGBMClassifier

    encode = _numeric(X)
    model, encoded = LGBMClassifier(verbose=-1, n_jobs=1, reg_lambda=0.01), encode(X)
    _, seconds = timed(lambda: model.fit(encoded, y))
    splits = sum(tree["num_leaves"] - 1 for tree in model.booster_.dump_model()["tree_info"])
    return lambda rows: model.predict(encode(rows)), splits, seconds


def jrip(X, y, test, truth):
    """Weka's own accuracy, conditions and time to build the model, which it gives to 10 ms."""
    both = pd.concat([X.assign(label_=y), test.assign(label_=truth)], ignore_index=True)
    header = ["@relation table"]
    for place, name in enumerate(both):
        kind = "numeric"
        if name == "label_" or both[name].dtype.kind not in "iuf":
            codes, values = pd.factorize(both[name])
            both[name], kind = (
                pd.Series(codes, dtype="Int64").mask(codes < 0),
                "{" + ",".join(map(str, range(len(values)))) + "}",
            )
        header.append(f"@attribute a{place} {kind}")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("train.arff", "test.arff")]
        for path, rows in zip(paths, (both[: len(X)], both[len(X) :]), strict=True):
            path.write_text("\n".join([*header, "@data", rows.to_csv(header=False, index=False, na_rep="?")]))
        command = ["java", "-cp", WEKA, "weka.classifiers.rules.JRip", "-t", paths[0], "-T", paths[1]]
        try:
            output = subprocess.run(
                command, capture_output=True, text=True, check=True, timeout=JRIP_LIMIT
            ).stdout
        except subprocess.TimeoutExpired:
            return np.nan, np.nan, JRIP_LIMIT
    right = int(re.findall(r"Correctly Classified Instances\s+(\d+)", output)[-1])
    seconds = float(re.search(r"Time taken to build model: ([\d.]+)", output)[1])
    return right / len(test), len(re.findall(r"\(a\d+ [<>]?= ", output)), seconds
