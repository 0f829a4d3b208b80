"""Formats a report for a terminal or a notebook."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import islice
from typing import Any

MAX_TABLE_ROWS = 20
SEVERITIES = {"errors": "error", "warnings": "warning"}


def format_verdict(summary: Mapping[str, Any]) -> str:
    verdict = "passed" if summary["passed"] else f"failed {', '.join(summary['failed_gates'])}"
    return f"{verdict}, with {summary['rejected']:,} of {summary['rows']:,} rows rejected"


def format_html(report: Mapping[str, Any]) -> str:
    parts = [f"<p><strong>Rowgate:</strong> {escape(format_verdict(report['summary']))}</p>"]
    for section in [report, *report.get("tables", [])]:
        summary = section["summary"]
        if section is not report:
            parts.append(
                f"<p><strong>{escape(section['name'])}:</strong> {escape(format_verdict(summary))}</p>"
            )
        checks = [
            [check["name"], check["severity"], check.get("message", "")]
            for check in summary.get("checks", [])
            if not check["passed"]
        ]
        groups = [
            [get_subject(group), severity, group["code"], f"{group['count']:,}", group.get("hint", "")]
            for key, severity in SEVERITIES.items()
            for group in summary.get(key, [])
        ]
        findings = list(islice(iterate_findings(section), MAX_TABLE_ROWS))
        parts += [
            format_table(["Failed check", "Severity", "Message"], checks),
            format_table(["Column or rule", "Severity", "Code", "Count", "Hint"], groups),
            format_table(["Row", "Column or rule", "First findings"], findings),
        ]
    # The classes stop MathJax from typesetting text between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def get_subject(finding: Mapping[str, Any]) -> str:
    return str(finding.get("path") or finding.get("column") or finding.get("rule") or "")


def iterate_findings(section: Mapping[str, Any]) -> Iterator[list[str]]:
    for file in section.get("files", [section]):
        for result in file.get("results", []):
            for finding in [*result.get("errors", []), *result.get("warnings", [])]:
                yield [str(result["row"]), get_subject(finding), finding["message"]]


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def format_row(tag: str, cells: Sequence[str]) -> str:
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
            + "</tr>"
        )

    body = "".join(format_row("td", row) for row in rows[:MAX_TABLE_ROWS])
    if len(rows) > MAX_TABLE_ROWS:
        body += format_row("td", [f"and {len(rows) - MAX_TABLE_ROWS:,} more"])
    return f"<table><thead>{format_row('th', header)}</thead><tbody>{body}</tbody></table>" if rows else ""
