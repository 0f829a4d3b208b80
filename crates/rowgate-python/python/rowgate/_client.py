"""The client of a Rowgate server."""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from datetime import date
from email.message import EmailMessage
from functools import cache
from typing import Any, Self, overload
from urllib.parse import quote

import requests

from ._inputs import Inputs
from ._options import OptionValue, Parameters, format_options, format_value
from ._result import FrameT, Result
from ._rows import RowFiles, RowLoader, write_files
from ._schema import Schema, StrPath, compile_schema
from ._transport import Transport
from ._upload import CHUNK_BYTES


class Client:
    """Validates against the schemas and datasets in a server's registry, and reads them and their runs.

    Args:
        url: The server's base URL, such as `http://127.0.0.1:8080`.
        token: The bearer token. The default is the environment variable `ROWGATE_TOKEN`.
        timeout: The seconds to wait for a connection, and for each read or write.
        max_retries: The number of retries of a request that gets 503. Each waits for `Retry-After`.
    """

    def __init__(
        self, url: str, *, token: str | None = None, timeout: float | None = 600, max_retries: int = 10
    ) -> None:
        token = os.environ.get("ROWGATE_TOKEN") if token is None else token
        self._transport = Transport(url, token and token.strip(), timeout, max_retries)

    def close(self) -> None:
        """Closes the idle connections."""
        self._transport.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @overload
    def validate(
        self,
        name: str,
        data: FrameT,
        *,
        version: int | None = None,
        run: str | date | None = None,
        run_date: str | date | None = None,
        parameters: Parameters | None = None,
        expect_rows: int | None = None,
        output_directory: StrPath | None = None,
        output_format: str | None = None,
        **options: OptionValue,
    ) -> Result[FrameT]: ...

    @overload
    def validate(
        self,
        name: str,
        data: object,
        *,
        dataset: bool = False,
        version: int | None = None,
        run: str | date | None = None,
        run_date: str | date | None = None,
        parameters: Parameters | None = None,
        expect_rows: int | None = None,
        output_directory: StrPath | None = None,
        output_format: str | None = None,
        max_results: int | None = None,
        **options: OptionValue,
    ) -> Result[Any]: ...

    def validate(
        self,
        name: str,
        data: object,
        *,
        dataset: Any = False,
        version: int | None = None,
        run: str | date | None = None,
        run_date: str | date | None = None,
        parameters: Parameters | None = None,
        expect_rows: int | None = None,
        output_directory: StrPath | None = None,
        output_format: str | None = None,
        max_results: Any = None,
        **options: OptionValue,
    ) -> Result[Any]:
        """Like `rowgate.validate`, against the stored schema `name`. The server records a run.

        Args:
            dataset: Whether `name` is a dataset. It is implied if `data` is a mapping.
            version: The default is the latest version.
            run: The ID of the run. A retry with the same ID replaces the earlier attempt.
            run_date: The logical date of the run.
            options: Other query parameters, such as `delimiter` or `record`.
        """
        inputs = Inputs(data)
        is_dataset = dataset or inputs.is_mapping
        if is_dataset and inputs.frames and not inputs.is_mapping:
            raise TypeError("`name` is a dataset, so `data` must be a mapping from table names to frames")
        path = f"{build_path(name, is_dataset)}/validate"
        query = options | inputs.build_output_options(output_directory, output_format, max_results)
        query |= {
            "results": "rejected",
            "version": version,
            "run": run,
            "run_date": run_date,
            "expect_rows": expect_rows,
        }
        response = self._transport.send_request(path, format_options(query, parameters), inputs)
        has_files = "output" in query and response.status_code == 200
        files = download_files(response) if has_files else {}
        report_bytes = b"".join(files.pop("report.json")) if has_files else response.content
        report = json.loads(report_bytes)
        is_split_withheld = "output" in query and not has_files

        @cache
        def load_files() -> RowFiles:
            if not is_split_withheld:
                return files
            used_version = report["dataset" if is_dataset else "schema"]["version"]
            overrides: dict[str, OptionValue] = {
                "output": "rejected",
                "record": False,
                "version": used_version,
            }
            rejected_query = {**query, **overrides, "results": None, "max_results": None}
            return download_files(
                self._transport.send_request(path, format_options(rejected_query, parameters), inputs)
            )

        def check_withheld() -> bool:
            return is_split_withheld if "output" in query else self._has_failed_declared_gate(report)

        paths = None
        if output_directory is not None:
            paths = write_files(
                output_directory, load_files(), report_bytes, report["summary"], is_split_withheld
            )
        file_loader = dict if not inputs.has_files else None if paths else load_files
        load_rows = RowLoader(report_bytes, inputs.frames, file_loader, is_dataset)
        return Result(report["summary"], report_bytes, load_rows, check_withheld, paths)

    def get_schema(self, name: str, version: int | None = None) -> Schema:
        """Downloads a schema with its lists, for `rowgate.validate` or `rowgate.spark.validate`."""
        return compile_schema(self._download_document(name, version), self._download_document, self.get_list)

    def get_dataset(self, name: str, version: int | None = None) -> Schema:
        """Downloads a dataset with its schemas and lists."""
        document = self._download_document(name, version, is_dataset=True)
        return compile_schema(document, self._download_document, self.get_list)

    def get_list(self, name: str) -> list[str]:
        """Returns the values of a reference list."""
        return list(self._get_json(f"lists/{quote(name, safe='')}")["values"])

    def list_schemas(self) -> Iterator[dict[str, Any]]:
        """Iterates over the name and the latest version of each schema."""
        return self._iterate_pages("schemas", "schemas", {})

    def list_datasets(self) -> Iterator[dict[str, Any]]:
        """Iterates over the name and the latest version of each dataset."""
        return self._iterate_pages("datasets", "datasets", {})

    def list_versions(self, name: str, *, dataset: bool = False) -> Iterator[dict[str, Any]]:
        """Iterates over the versions of a schema or dataset, oldest first."""
        return self._iterate_pages(f"{build_path(name, dataset)}/versions", "versions", {})

    def list_runs(
        self,
        name: str,
        *,
        dataset: bool = False,
        from_date: str | date | None = None,
        to_date: str | date | None = None,
        **filters: OptionValue,
    ) -> Iterator[dict[str, Any]]:
        """Iterates over runs, newest first. `filters` are query parameters such as `passed` and `drift`."""
        query = {**filters, "from": from_date, "to": to_date}
        return self._iterate_pages(f"{build_path(name, dataset)}/runs", "runs", query)

    def get_run(self, name: str, run: str | date, *, dataset: bool = False) -> dict[str, Any]:
        """Returns one run, with its statistics if the schema has `drift`."""
        return self._get_json(f"{build_path(name, dataset)}/runs/{quote(format_value(run), safe='')}")

    def _get_json(self, path: str, query: Mapping[str, OptionValue] | None = None) -> dict[str, Any]:
        return dict(self._transport.send_request(path, format_options(query or {})).json())

    def _iterate_pages(
        self, path: str, key: str, query: Mapping[str, OptionValue]
    ) -> Iterator[dict[str, Any]]:
        page = self._get_json(path, query)
        yield from page[key]
        while page["next"] is not None:
            page = self._get_json(path, {**query, "after": page["next"]})
            yield from page[key]

    def _download_document(self, name: str, version: int | None, is_dataset: bool = False) -> bytes:
        return self._transport.send_request(build_path(name, is_dataset, version), [("as", "yaml")]).content

    def _has_failed_declared_gate(self, report: Mapping[str, Any]) -> bool:
        """A report names the default gate like a declared `max_rejected`, so only the schema distinguishes them."""
        tables = report.get("tables", [report])
        failed_tables = [table for table in tables if table["summary"]["failed_gates"] == ["max_rejected"]]
        if len(report["summary"]["failed_gates"]) > len(failed_tables):
            return True
        for table in failed_tables:
            if reference := table.get("schema"):
                schema = self._get_json(build_path(reference["name"], False, reference["version"]))["schema"]
            else:
                path = build_path(report["dataset"]["name"], True, report["dataset"]["version"])
                documents = self._get_json(path)["dataset"]["tables"]
                schema = next(
                    document["schema"] for document in documents if document["name"] == table["name"]
                )
            if (schema.get("gates") or {}).get("max_rejected") is not None:
                return True
        return False


def build_path(name: str, is_dataset: bool, version: int | None = None) -> str:
    path = f"{'datasets' if is_dataset else 'schemas'}/{quote(name, safe='')}"
    return path if version is None else f"{path}/versions/{version:d}"


def download_files(response: requests.Response) -> dict[str, Iterator[bytes]]:
    """Returns the members of a zip, or else the one file, from a temporary copy of the response body."""
    # The file is closed when the last iterator is collected.
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.writelines(response.iter_content(CHUNK_BYTES))
    if response.headers["Content-Type"] != "application/zip":
        header = EmailMessage()
        header["Content-Disposition"] = response.headers["Content-Disposition"]
        file.seek(0)
        return {header.get_filename("rejected.bin"): iter(lambda: file.read(CHUNK_BYTES), b"")}
    archive = zipfile.ZipFile(file)

    def read_member(name: str) -> Iterator[bytes]:
        with archive.open(name) as member:
            yield from iter(lambda: member.read(CHUNK_BYTES), b"")

    return {name: read_member(name) for name in archive.namelist()}
