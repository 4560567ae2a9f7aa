"""Every export, as a function from a certificate and values to its labels."""

import contextlib
import datetime
import glob
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from aether._language.predicates import portable
from aether.domains import Dates, Maybe, Table
from aether.domains._base import encode
from aether.domains._scalars import Categories


def as_columns(domain, values):
    """One column a slot, as a table in an engine would hold the values."""
    if isinstance(values, pa.Table):
        return values
    if isinstance(domain, Table):
        cells = {name: [row[name] for row in values] for name in domain.columns}
    else:
        points = encode(domain, values)
        cells = {
            slot.name: Maybe(slot.scalar)._decode(points[at : at + 1]) for at, slot in enumerate(domain.slots)
        }

    def column(slot):
        cells_of = list(map(portable, cells[slot.name]))
        if any(cell is not None for cell in cells_of):
            return pa.array(cells_of)
        if isinstance(slot.scalar, Categories):
            return pa.array(cells_of, pa.scalar(portable(slot.scalar.values[0])).type)
        return pa.array(cells_of, pa.date32() if isinstance(slot.scalar, Dates) else pa.float64())

    return pa.table({slot.name: column(slot) for slot in domain.slots})


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@contextlib.contextmanager
def on_duckdb():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")

        def select(expressions, table):
            connection.register("given", table)
            connection.execute("CREATE OR REPLACE TABLE t AS FROM given")
            return connection.execute(f"SELECT {', '.join(expressions)} FROM t").fetchall()

        yield select


def as_number_or_text(cell):
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    return str(cell) if isinstance(cell, datetime.date) else cell


@contextlib.contextmanager
def on_sqlite():
    def select(expressions, table):
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(f"CREATE TABLE t ({', '.join(map(quoted, table.column_names))})")
            rows = [list(map(as_number_or_text, row.values())) for row in table.to_pylist()]
            connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.num_columns)})", rows)
            return connection.execute(f"SELECT {', '.join(expressions)} FROM t").fetchall()

    yield select


@pytest.fixture(scope="session")
def psql():
    """Runs a script on a scratch server, which listens only on a socket in its own folder."""
    found = [shutil.which("initdb"), *sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"), reverse=True)]
    assert any(found), "PostgreSQL's server is not installed"
    programs = Path(next(filter(None, found))).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, script=None):
            # An empty environment, so that no PG variable can name another server.
            options = {"env": {"PGCLIENTENCODING": "UTF8"}, "cwd": folder, "user": user, "encoding": "utf-8"}
            done = subprocess.run(
                [programs / program, *arguments], input=script, capture_output=True, **options
            )
            assert done.returncode == 0, done.stderr[:500]
            return done.stdout

        run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run(
            "pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {folder} -c listen_addresses='' -F", "-w", "start"
        )
        try:
            yield partial(
                run, "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "-U", "test", "postgres"
            )
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")


@contextlib.contextmanager
def on_postgres(psql):
    types = {"string": "text", "double": "float8", "float": "real", "int64": "bigint", "int32": "int"}
    types |= {
        "bool": "boolean",
        "date32[day]": "date",
        "timestamp[us]": "timestamp",
        "duration[us]": "interval",
    }

    def select(expressions, table):
        fields = ", ".join(f"{quoted(f.name)} {types.get(str(f.type), 'timestamptz')}" for f in table.schema)
        rows = "\n".join(
            ",".join("" if cell is None else quoted(str(as_number_or_text(cell))) for cell in row.values())
            for row in table.to_pylist()
        )
        script = (
            f"SET TimeZone = 'Asia/Tokyo'; SET jit = off; CREATE TEMP TABLE t ({fields});\n"
            f"COPY t FROM STDIN CSV;\n{rows}\n\\.\nSELECT to_json(ROW({', '.join(expressions)})) FROM t;"
        )
        return [tuple(json.loads(line).values()) for line in psql(script=script).split("\n") if line]

    yield select


@contextlib.contextmanager
def on_spark(session):
    from pyspark.sql.pandas.types import from_arrow_schema

    def select(expressions, table):
        schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
        session.createDataFrame(table, schema).createOrReplaceTempView("t")
        return [tuple(row) for row in session.sql(f"SELECT {', '.join(expressions)} FROM t").collect()]

    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    yield select
    session.conf.unset("spark.sql.session.timeZone")


def in_python(certificates, values):
    rows = values.to_pylist() if isinstance(values, pa.Table) else values
    found = []
    for certificate in certificates:
        namespace = {}
        exec(certificate.to_python(), namespace)
        found.append(list(map(namespace["predict"], rows)))
    return found


FORMS = ["python", "duckdb", "sqlite"]
FORMS += [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "spark")]


@pytest.fixture(scope="module", params=FORMS)
def export(request):
    """Runs the exports of certificates on one domain."""
    form = request.param

    def in_sql(certificates, values):
        table = as_columns(certificates[0].domain, values)
        rows = select([certificate.to_sql(form) for certificate in certificates], table)
        return list(map(list, zip(*rows, strict=True)))

    run = in_python if form == "python" else in_sql
    run.form = form
    engines = {"python": contextlib.nullcontext, "duckdb": on_duckdb, "sqlite": on_sqlite}
    engines["postgres"] = lambda: on_postgres(request.getfixturevalue("psql"))
    engines["spark"] = lambda: on_spark(request.getfixturevalue("spark"))
    with engines[form]() as select:
        yield run


@pytest.fixture
def agrees(export):
    def agrees(certificates, values):
        for start in range(0, len(certificates), 100):
            batch = certificates[start : start + 100]
            for certificate, labels in zip(batch, export(batch, values), strict=True):
                expected = list(map(portable, certificate.predict(values)))
                assert labels == expected, [c for rule in certificate.rules[:3] for c in rule.conditions]

    return agrees
