"""A participant's predictions for labelled events, read with the challenge they belong to."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from evaluator.errors import InputError
from evaluator.folder import find_data, published_spec, unpacked
from evaluator.metrics import Metric
from evaluator.reading import open_table
from evaluator.scoring.ids import Ids
from evaluator.scoring.solution import COLUMNS, read_labels, read_weights
from evaluator.scoring.submission import read_predictions


def read_holdout(folder: Path, file: Path) -> tuple[Metric, np.ndarray, np.ndarray, np.ndarray]:
    """The metric, predictions, labels and weights. The training file supplies what `file` lacks."""
    table = open_table(file, COLUMNS | {"prediction": pa.float64()})
    table.require("prediction")
    predictions = read_predictions(table)
    has_labels, has_weights, has_ids = (
        table.column(role) is not None for role in ("label", "weight", "id")
    )
    with unpacked(folder) as path:
        spec = published_spec(path)
        if spec is None:
            raise InputError("The folder has no challenge.toml, which names the metric. Add it.")
        training_file = find_data(path, "training")
        if has_labels and (has_weights or not training_file):
            return spec.metric, predictions, read_labels(table), read_weights(table)
        if not (has_ids and training_file):
            raise InputError(
                f"The file needs label and weight columns; its columns are {table.header()}. An id "
                "column will do instead if the folder has the training file."
            )
        training = open_table(training_file, COLUMNS)
    training.require("id", "label")
    rows = Ids(training, "the training file").find(table)
    return spec.metric, predictions, read_labels(training)[rows], read_weights(training)[rows]
