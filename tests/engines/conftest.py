import duckdb
import pyarrow as pa
import pytest


@pytest.fixture(scope="session", params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def frame(request):
    """Makes a table of each engine from columns."""
    make = (
        request.getfixturevalue("spark").createDataFrame
        if request.param == "spark"
        else duckdb.connect().from_arrow
    )

    def frame(**columns):
        typed = {k: pa.array(v, pa.string()) if all(x is None for x in v) else v for k, v in columns.items()}
        return make(pa.table(typed))

    return frame
