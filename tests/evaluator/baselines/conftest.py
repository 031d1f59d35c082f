import pytest
from joblib import parallel_config

from evaluator.datasets.demo import write_demo


@pytest.fixture(autouse=True)
def _one_process():
    """Starting workers takes longer than these small fits."""
    with parallel_config(backend="sequential"):
        yield


@pytest.fixture(scope="session")
def tau_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tau23mu")
    write_demo("tau23mu", folder, scale=0.3)
    return folder


@pytest.fixture(scope="session")
def higgs_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("higgs")
    write_demo("higgs", folder, scale=0.03)
    return folder
