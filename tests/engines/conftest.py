import sys

import duckdb
import pyarrow as pa
import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        from pyspark.sql import SparkSession

        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session
        session.stop()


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
