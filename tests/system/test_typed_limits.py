"""xlsx and Parquet under the limits on memory and disk."""

import io
import json
import random
import subprocess
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests


def post_rows(server, columns, body, query=""):
    requests.put(f"{server.url}/v1/schemas/rows", json={"columns": columns}, timeout=30).raise_for_status()
    return requests.post(f"{server.url}/v1/schemas/rows/validate?{query}", data=body, timeout=60)


def test_a_wide_table_keeps_its_rows_per_row_group(rowgate, tmp_path):
    # 15 MB of cells and their headers: more than one row group of a narrow table holds.
    column_count, row_count = 3000, 150
    names = [f"c{index}" for index in range(column_count)]
    columns = [{"name": name, "type": "string" if index % 3 else "int32"} for index, name in enumerate(names)]

    def get_value(row, index):
        if (row + index) % 11 == 0:
            return None
        return f"{row:020}-{index:020}" if index % 3 else row * index

    rows = [[get_value(row, index) for index in range(column_count)] for row in range(row_count)]
    lines = (",".join("" if value is None else str(value) for value in row) for row in [names, *rows])
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    (tmp_path / "schema.json").write_text(json.dumps({"columns": columns}))
    command = [rowgate, "validate", "rows.csv", "--schema", "schema.json", "--accepted", "accepted.parquet"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    accepted = pq.ParquetFile(tmp_path / "accepted.parquet")
    assert accepted.num_row_groups == 1
    assert [list(row.values()) for row in accepted.read().to_pylist()] == rows


@pytest.mark.parametrize(
    ("output_format", "column_count", "cell_count"), [("xlsx", 4, 200_000), ("parquet", 100, 400_000)]
)
def test_a_failed_disk_write_names_its_cause(serve, output_format, column_count, cell_count):
    # The file size limit fails writes as a full disk does. The input stays in memory, and the output
    # does not: it has an XML element for each cell, or 16 bytes for each decimal.
    server = serve(wrapper=("sh", "-c", 'trap "" XFSZ; ulimit -f 2048; exec "$@"', "sh"))
    names = [f"c{index}" for index in range(column_count)]
    columns = [{"name": name, "type": "decimal", "precision": 38, "scale": 32} for name in names]
    values = random.Random(1)
    rows = ([str(values.randrange(10**6)) for _ in names] for _ in range(cell_count // column_count))
    body = "\n".join(",".join(row) for row in [names, *rows])
    response = post_rows(server, columns, body, f"output=split&as={output_format}")
    assert response.status_code == 503
    assert "a temporary file could not be written: file too large" in response.json()["detail"]


def test_one_long_list_is_rejected_before_it_is_decoded(serve):
    row_count, length = 200_000, 3_000_000
    offsets = pa.array([0] + [length] * row_count, pa.int32())
    body = io.BytesIO()
    pq.write_table(pa.table({"v": pa.ListArray.from_arrays(offsets, pa.nulls(length, pa.int64()))}), body)
    response = post_rows(
        serve(f"--memory-budget={64 << 20}"), [{"name": "v", "type": "json"}], body.getvalue()
    )
    assert response.status_code == 413
    assert "the Parquet file's pages" in response.json()["detail"]


def test_a_format_code_cloned_for_each_style_is_budgeted(serve):
    original, body = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(original)
    number_format = f'<numFmts><numFmt numFmtId="164" formatCode="{"0" * 100_000}"/></numFmts>'
    styles = f"""<styleSheet>{number_format}<cellXfs>{'<xf numFmtId="164"/>' * 2000}</cellXfs></styleSheet>"""
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(body, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, styles if name == "xl/styles.xml" else source.read(name))
    response = post_rows(
        serve(f"--memory-budget={64 << 20}"), [{"name": "v", "type": "json"}], body.getvalue()
    )
    assert response.status_code == 413
    assert "styles" in response.json()["detail"]
