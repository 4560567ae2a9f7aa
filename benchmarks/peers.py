"""Other learners behind one face: `fit(X, y)` returns a predictor, its conditions and its fit time."""

import re
import resource
import signal
import subprocess
import tempfile
import warnings
from functools import partial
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
from benchmarks.reporting import timed

WEKA = Path("/usr/share/java/weka.jar")
JRIP_LIMIT = 90  # CPU seconds
ALPHAS = [0, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2]

warnings.filterwarnings("ignore", module="sklearn")


def _numeric(X, few_values=4):
    """Scaled numbers, and one-hot text and few-valued numbers. Only our times include such work."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False, drop="if_binary")
    numeric = list(X.select_dtypes("number"))
    few = [name for name in X if name not in numeric or 2 < X[name].nunique() <= few_values]
    return make_column_transformer((numbers, numeric), (text, few)).fit(X).transform


def ours(X, y, learn=aether.learn_table):
    model, seconds = timed(lambda: learn(X, y))
    return lambda rows: np.array(model.predict(rows)), model.condition_count, seconds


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
    return lambda rows: model.predict(encode(rows)), splits_of(model), seconds


def splits_of(boosted):
    return sum(tree["num_leaves"] - 1 for tree in boosted.booster_.dump_model()["tree_info"])


def run_within(seconds, command):
    """What the command prints, or None if it needs more processor time."""
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (seconds, seconds))
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False, preexec_fn=limit)
    if done.returncode == -signal.SIGKILL:
        return None
    done.check_returncode()
    return done.stdout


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
        if (output := run_within(JRIP_LIMIT, command)) is None:
            return np.nan, np.nan, JRIP_LIMIT
    right = int(re.findall(r"Correctly Classified Instances\s+(\d+)", output)[-1])
    seconds = float(re.search(r"Time taken to build model: ([\d.]+)", output)[1])
    return right / len(test), len(re.findall(r"\(a\d+ [<>]?= ", output)), seconds
