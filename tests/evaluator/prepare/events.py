"""Small labelled samples, and a way to read back what was made of them."""

import numpy as np
import pandas as pd

from evaluator.prepare import Events, Options, prepare

FEATURES = ["pt", "eta", "isolation", "tracks"]


def labelled(rows=2000, seed=0, **extra):
    """Sorted by class, as an organiser's table usually is."""
    rng = np.random.default_rng(seed)
    label = (np.arange(rows) < rows * 0.4).astype(int)
    columns = {
        "pt": rng.lognormal(3 + 0.5 * label, 0.5),
        "eta": rng.normal(0, 1.5 - 0.5 * label),
        "isolation": rng.exponential(1 - 0.4 * label),
        "tracks": rng.poisson(4, rows),
        "label": label,
        "weight": rng.uniform(0.5, 1.5, rows),
    }
    return pd.DataFrame(columns | extra)


def with_mass(rows=4000, seed=0):
    return labelled(rows, seed, mass=np.random.default_rng([seed, 1]).uniform(1600, 1950, rows))


def make(out, search=None, control=None, **options):
    events = Events(search=labelled() if search is None else search, control=control)
    return prepare(events, out, Options(**{"slug": "trial", "seed": 1} | options))


def read(folder, name):
    (path,) = folder.rglob(f"{name}.csv.gz")
    return pd.read_csv(path)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
