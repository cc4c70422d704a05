import pandas as pd
import pytest

from tests.classify.blood import HIERARCHY, blood
from tests.tables import Trained, cells_of


@pytest.fixture(scope="package")
def table():
    return pd.concat([blood(), blood(background=25, strength=1.5, batch="b", seed=1)], ignore_index=True)


@pytest.fixture(scope="package")
def run(table):
    return Trained(cells_of(table), HIERARCHY)
