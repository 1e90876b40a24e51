"""`emberlog export`, alone and on a Spark cluster, read back by DuckDB and by Spark."""

import json
import re
import shutil
import subprocess

import duckdb
import pytest
from harness import BINARY, PROJECT, emberlog, emberlog_json, spark_submit

TABLES = ["apps", "jobs", "stages", "tasks", "executors", "sql", "findings"]

COUNT_WITH_SPARK = """
import json, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
tables = {table: spark.read.parquet(f"{sys.argv[1]}/{table}").collect() for table in sys.argv[2:]}
counts = {table: len(rows) for table, rows in tables.items()}
print(json.dumps([counts, sum(len(job.stage_ids) for job in tables["jobs"])]))
"""


@pytest.fixture
def logs(tmp_path):
    directory = shutil.copytree(PROJECT / "assets", tmp_path / "logs")
    shutil.copytree(PROJECT / "tests" / "fixtures", directory / "more")
    shutil.copy(directory / "more" / "straggler.zstd", directory / "a copy")
    shutil.make_archive(directory / "bundle", "zip", directory / "more", "small-files.zstd")
    (directory / "more" / "small-files.zstd").unlink()
    (directory / "junk").write_text("not a log")
    return directory


def rows(directory, table):
    return duckdb.sql(f"select * from '{directory}/{table}/*.parquet' order by all").fetchall()


def submit(script, master, *arguments):
    command, environment = spark_submit("4.2.1", script, {"spark.master": master}, *arguments)
    run = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr[-4000:]
    return run.stdout


def test_a_cluster_writes_the_same_tables_as_one_machine(logs, tmp_path):
    alone, spread = tmp_path / "alone", tmp_path / "spread"
    emberlog("export", logs, "--to", alone)
    job = PROJECT / "spark" / "export_fleet.py"
    submit(job, "local-cluster[2,1,1024]", logs, "--to", spread, "--binary", BINARY)
    for table in TABLES:
        assert rows(spread, table) == rows(alone, table) != []
    assert "0 added, 0 replaced" in emberlog("export", logs / "more", "--to", spread).stdout

    (tmp_path / "count.py").write_text(COUNT_WITH_SPARK)
    printed = submit(tmp_path / "count.py", "local[1]", spread, *TABLES)
    counts, stage_ids = json.loads(next(line for line in printed.splitlines() if line.startswith("[{")))
    assert counts == {table: len(rows(alone, table)) for table in TABLES}
    assert stage_ids == duckdb.sql(f"select sum(len(stage_ids)) from '{alone}/jobs/*.parquet'").fetchall()[0][0]


@pytest.mark.parametrize("table", ["jobs", "stages", "tasks", "executors", "sql"])
def test_duckdb_reads_what_the_command_prints(table, tmp_path):
    log = PROJECT / "assets" / "app-20270102123442-0000.lzf"
    emberlog("export", log, "--to", tmp_path)
    read = duckdb.sql(f"select * exclude (app_id, app_attempt, run_id) from '{tmp_path}/{table}/*.parquet'")
    assert [dict(zip(read.columns, row, strict=True)) for row in read.fetchall()] == emberlog_json(table, log)


def test_the_queries_in_the_manual_find_rows(logs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    emberlog("export", logs, "--to", "fleet")
    queries = re.findall(r"```sql\n(.*?)```", (PROJECT / "docs" / "export.md").read_text(), re.S)
    assert len(queries) == 3 and all(duckdb.sql(query).fetchall() for query in queries)


def columns(directory, table):
    return duckdb.sql(f"select * from '{directory}/{table}/*.parquet'").columns


def test_duckdb_reads_a_migrated_export_of_version_1(tmp_path):
    old, fresh = shutil.copytree(PROJECT / "tests" / "exports" / "version-1", tmp_path / "old"), tmp_path / "fresh"
    for directory in (old, fresh):
        emberlog("export", PROJECT / "assets" / "app-20270102123350-0000.lz4", "--to", directory)
    for table in TABLES:
        assert set(columns(old, table)) >= set(columns(fresh, table))
        assert len(rows(old, table)) > len(rows(fresh, table))
    counts = duckdb.sql(
        f"select any_value(apps.tasks), count(*) from '{old}/apps/*.parquet' apps "
        f"join '{old}/tasks/*.parquet' using (run_id) group by run_id"
    ).fetchall()
    assert len(counts) == 4 and all(listed == counted for listed, counted in counts)


def test_select_star_goes_on_working_when_a_release_adds_or_drops_a_column(tmp_path):
    out = tmp_path / "out"
    emberlog("export", PROJECT / "assets" / "local-1798893277634", "--to", out)
    (part,) = (out / "tasks").iterdir()
    wanted = [*columns(out, "tasks"), "retired"]
    # As an earlier release would have written it: without `host`, and with a column that has gone since.
    earlier = f"select * exclude (host), 7::bigint as retired from '{part}'"
    options = "format parquet, compression zstd, kv_metadata {'emberlog.format': '2'}"
    duckdb.sql(f"copy ({earlier}) to '{tmp_path}/earlier' ({options})")
    (tmp_path / "earlier").replace(part)

    emberlog("export", PROJECT / "assets" / "app-20270102123350-0000.lz4", "--to", out)
    assert columns(out, "tasks") == wanted and rows(out, "tasks")
    filled = f"select distinct app_id, host is not null, retired from '{out}/tasks/*.parquet' order by all"
    assert duckdb.sql(filled).fetchall() == [("app-20270102123350-0000", True, None), ("local-1798893277634", False, 7)]
