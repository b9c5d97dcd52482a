import json
import os
import threading
from decimal import Decimal

import duckdb
import pytest
from workspace_context import answer_in_this_process, context_in, put, query

from perdure.domain.errors import ToolError
from perdure.toolkit.tables import engine, tools
from perdure.toolkit.tables.tools import describe_table, query_tables

ENDLESS = "SELECT sum(hash(a.range * b.range)) FROM range(1000000000) a, range(1000000000) b"


@pytest.fixture
def isolated(tmp_path):
    ctx = context_in(tmp_path / "work")
    put(ctx, "sales.csv", "region,amount\nN,0.10\nN,0.20\nS,12345678901234567.89\n")
    return ctx


@pytest.fixture
def ctx(isolated, tmp_path, monkeypatch):
    answer_in_this_process(monkeypatch, tmp_path)
    return isolated


@pytest.fixture
def outside(ctx, tmp_path):
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "secret.csv").write_text("word\nclassified\n")
    (ctx.workspace / "link.csv").symlink_to(folder / "secret.csv")
    (ctx.workspace / "linked").symlink_to(folder)
    put(ctx, ".env", "KEY=classified")
    return folder


def contents(*folders):
    return {file: file.read_bytes() for folder in folders for file in folder.iterdir() if file.is_file()}


def test_a_query_gives_exact_figures_as_json(isolated):
    result = query_tables("SELECT region, sum(amount) AS total FROM 'sales.csv' GROUP BY 1 ORDER BY 1", ctx=isolated)
    assert result == '{"columns":["region","total"],"rows":[["N",0.30],["S",12345678901234567.89]],"notes":[]}'


def test_options_reach_the_reader_as_a_model_gives_them(isolated):
    put(isolated, "é.csv", "día\n01/02/2024\n")
    with pytest.raises(ToolError, match="date_order"):
        describe_table("é.csv", ctx=isolated)
    arguments, _ = describe_table.validate({"path": "é.csv", "options": {"date_order": "DMY"}})
    assert json.loads(describe_table(**arguments, ctx=isolated))["tables"] == [
        {"name": "é.csv", "row_count": 1, "columns": {"día": "DATE"}, "notes": [], "rows": [["2024-02-01"]]}
    ]


def test_a_query_ends_when_nobody_waits(isolated):
    threading.Timer(0.3, isolated.stopping.set).start()
    with pytest.raises(ToolError, match="cancelled"):
        query_tables(ENDLESS, ctx=isolated)


def test_a_query_ends_at_the_time_limit(isolated, monkeypatch):
    monkeypatch.setattr(tools, "MAX_SECONDS", 1)
    with pytest.raises(ToolError, match="more than 1 s"):
        query_tables(ENDLESS, ctx=isolated)


def test_a_query_ends_at_the_memory_limit(isolated, monkeypatch):
    monkeypatch.setattr(tools, "MAX_MEMORY_BYTES", 150 * 2**20)
    with pytest.raises(ToolError, match="out of memory"):
        query_tables("SELECT count(DISTINCT repeat(range::TEXT, 100)) FROM range(10000000)", ctx=isolated)


def test_formats_can_be_joined(ctx):
    put(ctx, "data/regions.json", '[{"region": "N", "name": "North"}]')
    duckdb.connect().execute(f"COPY (SELECT 'N' AS region, 2 AS rate) TO '{ctx.workspace}/rates[1].parquet'")
    sql = """WITH named AS (FROM read_csv('sales.csv') JOIN 'data/regions.json' USING (region))
        SELECT name, sum(amount * rate) FROM named JOIN 'rates[1].parquet' USING (region)
        GROUP BY 1; -- done"""
    assert query(ctx, sql)["rows"] == [["North", Decimal("0.60")]]


def test_a_glob_stacks_files_by_column_name(ctx):
    put(ctx, "months/1.csv", "k,v\na,1\n")
    put(ctx, "months/2.csv", "V;k;extra\n2;b;x\n")
    put(ctx, "months/old/0.csv", "k,v\nz,9\n")
    result = query(ctx, "FROM 'months/*.csv'")
    assert result["rows"] == [["a", 1, None, "months/1.csv"], ["b", 2, "x", "months/2.csv"]]
    assert "['extra']" in result["notes"][0]


def test_the_pages_of_a_result_hold_every_row_in_order(ctx):
    sql = "SELECT range, repeat('x', 50) FROM range(600) ORDER BY 1 DESC"
    numbers, offset = [], 0
    while offset is not None:
        text = query_tables(sql, offset=offset, ctx=ctx)
        assert len(text) < 16_000
        numbers += [number for number, _ in json.loads(text)["rows"]]
        offset = json.loads(text).get("next_offset")
    assert numbers == list(reversed(range(600)))


def test_every_kind_of_value_is_valid_json(ctx):
    result = query(ctx, "SELECT 1/0, 1e30, {'a': [1]}, TIMESTAMPTZ '2024-01-01 00:00+01', repeat('x', 99999)")
    assert result["rows"] == [["inf", Decimal("1e30"), {"a": [1]}, "2023-12-31 23:00:00+00", "x" * 2000 + "…"]]
    assert "cut" in result["notes"][0]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELEC 1", "not valid"),
        ("FROM sales", "path in quotes"),
        ("FROM sales . csv", r"FROM 'sales\.csv'"),
        ("FROM 'missing.csv'", "does not exist"),
        ("SELECT amonut FROM 'sales.csv'", '"amount"'),
        ("FROM read_csv('sales.csv', delim = ';')", "options"),
        ("PIVOT 'sales.csv' ON region USING sum(amount)", "values listed"),
    ],
)
def test_a_mistake_in_the_sql_gets_a_remedy(ctx, sql, message):
    with pytest.raises(ToolError, match=message):
        query(ctx, sql)


def test_a_file_name_needs_no_quotes(ctx):
    sql = "SELECT 'é sales.csv', count(*) FROM sales.csv a JOIN sales.csv b USING (region)"
    assert query(ctx, sql)["rows"] == [["é sales.csv", 5]]


def test_options_for_a_file_that_is_not_read_are_refused(ctx):
    with pytest.raises(ToolError, match=r"sale\.csv"):
        query(ctx, "FROM 'sales.csv'", {"sale.csv": {"decimal": ","}})


def test_a_fifo_is_no_table(ctx):
    os.mkfifo(ctx.workspace / "pipe.csv")
    with pytest.raises(ToolError, match="pipe, socket or device"):
        query(ctx, "FROM 'pipe.csv'")


OPENING_FILES = [
    "FROM '{outside}/secret.csv'",
    "FROM read_text('{work}/.env')",
    "FROM glob('{outside}/*')",
    "WITH c AS (COPY (SELECT 1) TO '{work}/sales.csv') FROM c",
    "FROM query('FROM ''{outside}/secret.csv''')",
]


@pytest.mark.parametrize(
    "sql",
    [
        *OPENING_FILES,
        "FROM '../outside/secret.csv'",
        "FROM 'link.csv'",
        "FROM 'lin*.csv'",
        "FROM 'linked/*.csv'",
        "FROM 'file://{outside}/secret.csv'",
        "FROM read_csv('.env')",
        "FROM read_csv('{outside}/' || 'secret.csv')",
        "FROM '{outside}/secret.csv', (WITH \"{outside}/secret.csv\" AS (SELECT 1) SELECT 2)",
        "SELECT getenv('PERDURE_TEST_WORD')",
        "SELECT 1; COPY (SELECT 1) TO '{work}/new.csv'",
        "COPY (SELECT 1) TO '{outside}/new.csv'",
        "ATTACH '{work}/new.db'",
        "INSTALL '{outside}/none.duckdb_extension'",
        "LOAD json",
        "SET enable_external_access = true",
        "PRAGMA version",
    ],
)
def test_sql_can_neither_read_outside_nor_write(ctx, outside, sql, monkeypatch):
    monkeypatch.setenv("PERDURE_TEST_WORD", "classified")
    before = contents(ctx.workspace, outside)
    with pytest.raises(ToolError) as refusal:
        query(ctx, sql.format(outside=outside, work=ctx.workspace))
    assert "classified" not in str(refusal.value)
    assert contents(ctx.workspace, outside) == before


@pytest.mark.parametrize("sql", OPENING_FILES)
def test_duckdb_itself_refuses_files_should_the_check_miss_one(ctx, outside, sql, monkeypatch):
    monkeypatch.setattr(engine, "tables_in", lambda db, sql: [])
    monkeypatch.setattr(engine, "READERS", ())
    with pytest.raises(ToolError, match="disabled by configuration"):
        query(ctx, sql.format(outside=outside, work=ctx.workspace))
