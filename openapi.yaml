openapi: "3.1.0"
info:
  title: Rowgate
  description: An HTTP service and command line that checks rows of CSV, JSON, Parquet and other formats against versioned schemas.
  license:
    name: Apache-2.0
    identifier: Apache-2.0
  version: "0.2.2"
servers:
  - url: /
paths:
  "/v1/schemas/{name}/validate":
    post:
      tags:
        - validation
      summary: Validate a batch of rows
      description: "The body is validated as it arrives, and the response starts after it has ended. The format comes\nfrom `format`, else a specific `Content-Type`, else the first bytes. The body may be compressed,\nand may be a part of a multipart form. The files of a form or of an archive are validated as one batch."
      operationId: validate
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: version
          in: query
          description: The schema version to use; the latest by default.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: format
          in: query
          description: The body's format. It overrides `Content-Type`.
          required: false
          schema:
            type: string
            enum:
              - csv
              - fixed
              - json
              - ndjson
              - xlsx
              - xlsb
              - xls
              - ods
              - parquet
              - arrow
              - avro
        - name: results
          in: query
          description: The rows to list. `rejected` includes rows with warnings.
          required: false
          schema:
            type: string
            enum:
              - all
              - rejected
              - none
        - name: max_results
          in: query
          description: The maximum number of rows to list. The summary stays exact.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: fail
          in: query
          description: Respond with 422, and the same report, if the batch does not pass.
          required: false
          schema:
            type: boolean
        - name: expect_rows
          in: query
          description: Fail the batch unless it has exactly this many rows.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: param.NAME
          in: query
          description: "The value of `:NAME` in the checks, as in `param.total=0.30`. It overrides the footer and the preamble."
          required: false
          schema:
            type: string
        - name: run
          in: query
          description: The ID of the run. A retry with the same ID replaces the earlier attempt.
          required: false
          schema:
            type: string
        - name: run_date
          in: query
          description: The logical date of the run, as `YYYY-MM-DD`; today in UTC by default.
          required: false
          schema:
            type: string
        - name: record
          in: query
          description: With `false`, the validation leaves no run.
          required: false
          schema:
            type: boolean
        - name: output
          in: query
          description: The content of the response; `split` is a zip archive.
          required: false
          schema:
            type: string
            enum:
              - report
              - accepted
              - rejected
              - split
        - name: as
          in: query
          description: The format of output rows; the input's by default.
          required: false
          schema:
            type: string
            enum:
              - csv
              - json
              - ndjson
              - xlsx
              - parquet
              - arrow
              - original
        - name: errors
          in: query
          description: The style of the codes and messages in rejected rows.
          required: false
          schema:
            type: string
            enum:
              - rowgate
              - talend
        - name: delimiter
          in: query
          description: "CSV: the cell separator, one or more characters or `tab`. Detected by default."
          required: false
          schema:
            type: string
        - name: quote
          in: query
          description: "CSV: the quote character."
          required: false
          schema:
            type: string
        - name: escape
          in: query
          description: "CSV: the character that escapes a quote or a delimiter."
          required: false
          schema:
            type: string
        - name: header
          in: query
          description: "CSV: `false` if there is no header, so that cells match columns by position."
          required: false
          schema:
            type: boolean
        - name: header_rows
          in: query
          description: "CSV and xlsx: the number of header rows. Their cells are joined by a space."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_lines
          in: query
          description: "CSV: the number of lines to skip at the start."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_footer
          in: query
          description: "CSV: the number of non-blank records to skip at the end."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: footer_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Trailing lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: preamble_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Leading lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: multiline
          in: query
          description: "CSV: `true` if a cell may contain lines that resemble rows, `false` if no cell spans lines."
          required: false
          schema:
            type: boolean
        - name: comment
          in: query
          description: "CSV: skip lines that start with this prefix."
          required: false
          schema:
            type: string
        - name: skip_empty_rows
          in: query
          description: "CSV: whether to skip blank lines and rows that have only delimiters."
          required: false
          schema:
            type: boolean
        - name: records_path
          in: query
          description: "JSON: a JSON Pointer to the rows, such as `/data` or `/orders/*/lines`. Detected by default."
          required: false
          schema:
            type: string
        - name: encoding
          in: query
          description: The text encoding, such as `windows-1252`. UTF-8 by default.
          required: false
          schema:
            type: string
        - name: decimal_mark
          in: query
          description: The decimal separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: group_mark
          in: query
          description: The thousands separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: sheet
          in: query
          description: "Workbooks: the name of the worksheet to read. By default, the first visible one, or else the only one whose header matches."
          required: false
          schema:
            type: string
        - name: fill_merged
          in: query
          description: "Workbooks: whether to repeat the value of a merged cell in each cell that it covers."
          required: false
          schema:
            type: boolean
      requestBody:
        description: The rows.
        content:
          application/avro:
            schema:
              type: string
          application/json:
            schema:
              type: array
              items:
                type: object
            example:
              - id: 1
                price: "9.99"
              - id: 2
                price: "19%"
          application/vnd.apache.arrow.file:
            schema:
              type: string
          application/vnd.apache.arrow.stream:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
          application/vnd.oasis.opendocument.spreadsheet:
            schema:
              type: string
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
          application/x-ndjson:
            schema:
              type: string
            example: "{\"id\":1,\"price\":9.99}\n{\"id\":2,\"price\":\"19%\"}\n"
          application/zip:
            schema:
              type: string
          text/csv:
            schema:
              type: string
            example: "id,price\n1,9.99\n2,19%\n"
          text/plain:
            schema:
              type: string
        required: true
      responses:
        "200":
          description: The report, or the rows that `output` selects. An NDJSON report has one result per line, and the other fields on the last line.
          headers:
            Rowgate-Accepted:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows without an error.
            Rowgate-Drift:
              schema:
                type: string
              description: "`learning`, `normal` or `anomalous`, if the schema has `drift`."
            Rowgate-Ignored-Columns:
              schema:
                type: string
              description: The input columns that the accepted rows omit.
            Rowgate-Passed:
              schema:
                type: boolean
              description: Whether the batch passed its gates.
            Rowgate-Recorded:
              schema:
                type: boolean
              description: False if the run could not be recorded.
            Rowgate-Rejected:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows with an error.
            Rowgate-Rows:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows in the batch.
            Rowgate-Run:
              schema:
                type: string
              description: The ID of the run, unless the request was added to a sum.
            Rowgate-Schema-Version:
              schema:
                type: integer
                format: int64
              description: The version that was used.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Report"
                  - title: With output=accepted or rejected
                    type: array
                    items:
                      type: object
              example:
                schema:
                  name: orders
                  version: 1
                summary:
                  passed: false
                  rows: 2
                  accepted: 1
                  rejected: 1
                  warned: 0
                  failed_gates:
                    - max_rejected
                  errors:
                    - code: wrong_type
                      column: price
                      count: 1
                      first_row: 2
                      hint: "All of these are percentages. Set `percent: true` on the column."
                      fix:
                        column: price
                        set:
                          percent: true
                  warnings: []
                input:
                  format: csv
                  encoding: UTF-8
                  delimiter: ","
                  header_line: 1
                  skipped_lines: 0
                  notices: []
                results:
                  - row: 1
                    status: accepted
                  - row: 2
                    status: rejected
                    line: 3
                    errors:
                      - code: wrong_type
                        column: price
                        value: "19%"
                        message: "expected a decimal, got \"19%\"; to read percentages, set `percent: true`"
            application/x-ndjson:
              schema:
                type: string
            text/csv:
              schema:
                type: string
            application/zip:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
            application/vnd.apache.arrow.stream:
              schema:
                type: string
        "400":
          description: A parameter is invalid, or the body is empty, malformed or truncated.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "404":
          description: The schema or the version does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The schema is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The batch exceeds a limit. `detail` names its flag.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "415":
          description: The format, charset or compression is not supported.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The batch did not pass under `fail=true`, or its accepted rows are withheld; or a `header_mismatch` problem.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Report"
            application/x-ndjson:
              schema:
                type: string
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The server is at capacity. See `Retry-After`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /v1/validate:
    post:
      tags:
        - validation
      summary: Validate without storing a schema
      description: "The form has two parts, in this order: `schema`, then `data`. The route has the same parameters,\nexcept `version`, `run` and `run_date`, and the same responses as validation against a stored schema."
      operationId: validate_inline
      parameters:
        - name: version
          in: query
          description: The schema version to use; the latest by default.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: format
          in: query
          description: The body's format. It overrides `Content-Type`.
          required: false
          schema:
            type: string
            enum:
              - csv
              - fixed
              - json
              - ndjson
              - xlsx
              - xlsb
              - xls
              - ods
              - parquet
              - arrow
              - avro
        - name: results
          in: query
          description: The rows to list. `rejected` includes rows with warnings.
          required: false
          schema:
            type: string
            enum:
              - all
              - rejected
              - none
        - name: max_results
          in: query
          description: The maximum number of rows to list. The summary stays exact.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: fail
          in: query
          description: Respond with 422, and the same report, if the batch does not pass.
          required: false
          schema:
            type: boolean
        - name: expect_rows
          in: query
          description: Fail the batch unless it has exactly this many rows.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: param.NAME
          in: query
          description: "The value of `:NAME` in the checks, as in `param.total=0.30`. It overrides the footer and the preamble."
          required: false
          schema:
            type: string
        - name: run
          in: query
          description: The ID of the run. A retry with the same ID replaces the earlier attempt.
          required: false
          schema:
            type: string
        - name: run_date
          in: query
          description: The logical date of the run, as `YYYY-MM-DD`; today in UTC by default.
          required: false
          schema:
            type: string
        - name: record
          in: query
          description: With `false`, the validation leaves no run.
          required: false
          schema:
            type: boolean
        - name: output
          in: query
          description: The content of the response; `split` is a zip archive.
          required: false
          schema:
            type: string
            enum:
              - report
              - accepted
              - rejected
              - split
        - name: as
          in: query
          description: The format of output rows; the input's by default.
          required: false
          schema:
            type: string
            enum:
              - csv
              - json
              - ndjson
              - xlsx
              - parquet
              - arrow
              - original
        - name: errors
          in: query
          description: The style of the codes and messages in rejected rows.
          required: false
          schema:
            type: string
            enum:
              - rowgate
              - talend
        - name: delimiter
          in: query
          description: "CSV: the cell separator, one or more characters or `tab`. Detected by default."
          required: false
          schema:
            type: string
        - name: quote
          in: query
          description: "CSV: the quote character."
          required: false
          schema:
            type: string
        - name: escape
          in: query
          description: "CSV: the character that escapes a quote or a delimiter."
          required: false
          schema:
            type: string
        - name: header
          in: query
          description: "CSV: `false` if there is no header, so that cells match columns by position."
          required: false
          schema:
            type: boolean
        - name: header_rows
          in: query
          description: "CSV and xlsx: the number of header rows. Their cells are joined by a space."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_lines
          in: query
          description: "CSV: the number of lines to skip at the start."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_footer
          in: query
          description: "CSV: the number of non-blank records to skip at the end."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: footer_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Trailing lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: preamble_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Leading lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: multiline
          in: query
          description: "CSV: `true` if a cell may contain lines that resemble rows, `false` if no cell spans lines."
          required: false
          schema:
            type: boolean
        - name: comment
          in: query
          description: "CSV: skip lines that start with this prefix."
          required: false
          schema:
            type: string
        - name: skip_empty_rows
          in: query
          description: "CSV: whether to skip blank lines and rows that have only delimiters."
          required: false
          schema:
            type: boolean
        - name: records_path
          in: query
          description: "JSON: a JSON Pointer to the rows, such as `/data` or `/orders/*/lines`. Detected by default."
          required: false
          schema:
            type: string
        - name: encoding
          in: query
          description: The text encoding, such as `windows-1252`. UTF-8 by default.
          required: false
          schema:
            type: string
        - name: decimal_mark
          in: query
          description: The decimal separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: group_mark
          in: query
          description: The thousands separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: sheet
          in: query
          description: "Workbooks: the name of the worksheet to read. By default, the first visible one, or else the only one whose header matches."
          required: false
          schema:
            type: string
        - name: fill_merged
          in: query
          description: "Workbooks: whether to repeat the value of a merged cell in each cell that it covers."
          required: false
          schema:
            type: boolean
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: "#/components/schemas/InlineForm"
        required: true
      responses:
        "200":
          description: The report, or the rows that `output` selects. An NDJSON report has one result per line, and the other fields on the last line.
          headers:
            Rowgate-Accepted:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows without an error.
            Rowgate-Drift:
              schema:
                type: string
              description: "`learning`, `normal` or `anomalous`, if the schema has `drift`."
            Rowgate-Ignored-Columns:
              schema:
                type: string
              description: The input columns that the accepted rows omit.
            Rowgate-Passed:
              schema:
                type: boolean
              description: Whether the batch passed its gates.
            Rowgate-Recorded:
              schema:
                type: boolean
              description: False if the run could not be recorded.
            Rowgate-Rejected:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows with an error.
            Rowgate-Rows:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows in the batch.
            Rowgate-Run:
              schema:
                type: string
              description: The ID of the run, unless the request was added to a sum.
            Rowgate-Schema-Version:
              schema:
                type: integer
                format: int64
              description: The version that was used.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Report"
                  - title: With output=accepted or rejected
                    type: array
                    items:
                      type: object
              example:
                schema:
                  name: orders
                  version: 1
                summary:
                  passed: false
                  rows: 2
                  accepted: 1
                  rejected: 1
                  warned: 0
                  failed_gates:
                    - max_rejected
                  errors:
                    - code: wrong_type
                      column: price
                      count: 1
                      first_row: 2
                      hint: "All of these are percentages. Set `percent: true` on the column."
                      fix:
                        column: price
                        set:
                          percent: true
                  warnings: []
                input:
                  format: csv
                  encoding: UTF-8
                  delimiter: ","
                  header_line: 1
                  skipped_lines: 0
                  notices: []
                results:
                  - row: 1
                    status: accepted
                  - row: 2
                    status: rejected
                    line: 3
                    errors:
                      - code: wrong_type
                        column: price
                        value: "19%"
                        message: "expected a decimal, got \"19%\"; to read percentages, set `percent: true`"
            application/x-ndjson:
              schema:
                type: string
            text/csv:
              schema:
                type: string
            application/zip:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
            application/vnd.apache.arrow.stream:
              schema:
                type: string
        "400":
          description: A parameter is invalid, or the form is incomplete or malformed.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The schema or the batch exceeds a limit.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "415":
          description: The body is not a multipart form.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The schema is invalid, the header does not match it, or the batch did not pass.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Report"
            application/x-ndjson:
              schema:
                type: string
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The server is at capacity. See `Retry-After`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /v1/schemas:
    get:
      tags:
        - schemas
      summary: List schemas by name
      operationId: list_schemas
      parameters:
        - name: limit
          in: query
          description: Page size; 100 by default.
          required: false
          schema:
            type: integer
            format: int32
            maximum: 1000
            minimum: 1
        - name: after
          in: query
          description: The `next` of the previous page.
          required: false
          schema:
            type: string
        - name: include_retired
          in: query
          description: List retired schemas too.
          required: false
          schema:
            type: boolean
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SchemaPage"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/schemas/{name}":
    get:
      tags:
        - schemas
      summary: Read the latest version
      operationId: get_schema
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-None-Match
          in: header
          description: Respond with 304 and no body if this `ETag` is the version's.
          required: false
          schema:
            type: string
        - name: as
          in: query
          description: Respond with only the document, in this language.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
        - name: notes
          in: query
          description: "With `as`: respond with an `AnnotatedDocument`, `{text, media_type, notes}`."
          required: false
          schema:
            type: boolean
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
      responses:
        "200":
          description: The version, or with `as` only its document.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
            Rowgate-Notes:
              schema:
                type: string
              description: "With `as`: the omissions, as a JSON array."
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/StoredSchema"
                  - title: With as=json
                    type: object
                    required:
                      - columns
                  - title: With as=tableschema
                    type: object
                    required:
                      - fields
                  - $ref: "#/components/schemas/AnnotatedDocument"
            application/yaml:
              schema:
                type: object
            application/schema+json:
              schema:
                type: object
            application/xml:
              schema:
                type: string
            application/sql:
              schema:
                type: string
        "304":
          description: "`If-None-Match` names this version."
        "404":
          description: The schema does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The schema is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: "With `as`: a constraint cannot be converted. `faults` lists each one."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    put:
      tags:
        - schemas
      summary: Store a schema
      description: "The document becomes the next immutable version, unless it equals the latest. It is on disk\nbefore the response is sent."
      operationId: put_schema
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
        - name: from
          in: query
          description: The language of the body; Rowgate's own JSON or YAML by default.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
              - dbt
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
        - name: allow_breaking
          in: query
          description: Store the document even if a change is breaking.
          required: false
          schema:
            type: boolean
      requestBody:
        description: A schema document, as JSON or YAML, or in the language that `from` names.
        content:
          application/json:
            schema:
              type: object
            example:
              columns:
                - name: id
                  type: int64
                  required: true
                - name: price
                  type: decimal
                  precision: 10
                  scale: 2
                  min: 0
          application/yaml:
            schema:
              type: object
            example:
              columns:
                - name: id
                  type: int64
                  required: true
                - name: price
                  type: decimal
                  precision: 10
                  scale: 2
                  min: 0
          text/plain:
            schema:
              type: string
        required: true
      responses:
        "200":
          description: The document equals the latest version.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PutAnswer"
        "201":
          description: A version was added.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
            Location:
              schema:
                type: string
              description: The path of the new version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PutAnswer"
        "409":
          description: A change is breaking. `faults` lists each one.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The schema is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The document exceeds `--max-schema-bytes`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The schema is invalid, or a constraint cannot be converted. `faults` lists every cause.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    delete:
      tags:
        - schemas
      summary: Retire a schema
      description: It cannot be used or changed until it is restored. Its versions stay readable.
      operationId: retire_schema
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
      responses:
        "204":
          description: The schema is retired.
        "404":
          description: The schema does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "409":
          description: A dataset that is not retired references the schema.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/schemas/{name}/diff":
    post:
      tags:
        - schemas
      summary: Compare a candidate with a stored schema
      description: "Lists each change, and whether it is breaking. With a multipart form of `schema`, then `data`, it\nalso lists the rows whose status would change between accepted and rejected. Nothing is stored."
      operationId: diff_schema
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: version
          in: query
          description: The version to compare with; the latest by default.
          required: false
          schema:
            type: integer
            format: int64
            minimum: 1
        - name: max_results
          in: query
          description: "With `data`: the maximum number of rows to list in each direction; 100 by default. Counts stay exact."
          required: false
          schema:
            type: integer
            format: int64
            maximum: 10000
            minimum: 0
        - name: format
          in: query
          description: The body's format. It overrides `Content-Type`.
          required: false
          schema:
            type: string
            enum:
              - csv
              - fixed
              - json
              - ndjson
              - xlsx
              - xlsb
              - xls
              - ods
              - parquet
              - arrow
              - avro
        - name: delimiter
          in: query
          description: "CSV: the cell separator, one or more characters or `tab`. Detected by default."
          required: false
          schema:
            type: string
        - name: quote
          in: query
          description: "CSV: the quote character."
          required: false
          schema:
            type: string
        - name: escape
          in: query
          description: "CSV: the character that escapes a quote or a delimiter."
          required: false
          schema:
            type: string
        - name: header
          in: query
          description: "CSV: `false` if there is no header, so that cells match columns by position."
          required: false
          schema:
            type: boolean
        - name: header_rows
          in: query
          description: "CSV and xlsx: the number of header rows. Their cells are joined by a space."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_lines
          in: query
          description: "CSV: the number of lines to skip at the start."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_footer
          in: query
          description: "CSV: the number of non-blank records to skip at the end."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: footer_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Trailing lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: preamble_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Leading lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: multiline
          in: query
          description: "CSV: `true` if a cell may contain lines that resemble rows, `false` if no cell spans lines."
          required: false
          schema:
            type: boolean
        - name: comment
          in: query
          description: "CSV: skip lines that start with this prefix."
          required: false
          schema:
            type: string
        - name: skip_empty_rows
          in: query
          description: "CSV: whether to skip blank lines and rows that have only delimiters."
          required: false
          schema:
            type: boolean
        - name: records_path
          in: query
          description: "JSON: a JSON Pointer to the rows, such as `/data` or `/orders/*/lines`. Detected by default."
          required: false
          schema:
            type: string
        - name: encoding
          in: query
          description: The text encoding, such as `windows-1252`. UTF-8 by default.
          required: false
          schema:
            type: string
        - name: decimal_mark
          in: query
          description: The decimal separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: group_mark
          in: query
          description: The thousands separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: sheet
          in: query
          description: "Workbooks: the name of the worksheet to read. By default, the first visible one, or else the only one whose header matches."
          required: false
          schema:
            type: string
        - name: fill_merged
          in: query
          description: "Workbooks: whether to repeat the value of a merged cell in each cell that it covers."
          required: false
          schema:
            type: boolean
      requestBody:
        description: The candidate, as JSON or YAML; or a form with the candidate and rows.
        content:
          application/json:
            schema:
              type: object
            example:
              columns:
                - name: id
                  type: int64
                  required: true
                - name: price
                  type: decimal
                  precision: 10
                  scale: 2
                  min: 0
          application/yaml:
            schema:
              type: object
            example:
              columns:
                - name: id
                  type: int64
                  required: true
                - name: price
                  type: decimal
                  precision: 10
                  scale: 2
                  min: 0
          multipart/form-data:
            schema:
              $ref: "#/components/schemas/InlineForm"
        required: true
      responses:
        "200":
          description: The changes, breaking or not.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Comparison"
        "400":
          description: A parameter is invalid, or the form or its rows are incomplete or malformed.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "404":
          description: The schema or the version does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The schema is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The document or the rows exceed a limit. `detail` names its flag.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "415":
          description: The candidate is compressed, or the format of the rows is not supported.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The candidate is invalid, or the header of the rows matches neither version.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The server is at capacity. See `Retry-After`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /v1/infer:
    post:
      tags:
        - schemas
      summary: Infer a schema from rows
      description: "Reads every row, in any format that validation accepts, and stores nothing. By default the schema\naccepts the whole file, and has no bounds, enums or required columns."
      operationId: infer
      parameters:
        - name: strictness
          in: query
          description: "`tight` adds `required`, bounds, lengths and enums; `loose`, the default, does not."
          required: false
          schema:
            type: string
            pattern: "^(loose|tight)$"
        - name: tolerance
          in: query
          description: "The fraction of a column's values that its type may reject, from 0 to 0.5, as `0.01` or `1%`."
          required: false
          schema:
            type: string
          example: "0.01"
        - name: types
          in: query
          description: "`string` makes every column a string."
          required: false
          schema:
            type: string
            pattern: "^(auto|string)$"
        - name: as
          in: query
          description: Respond with only the document, in this language.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
        - name: notes
          in: query
          description: "With `as`: respond with an `AnnotatedDocument`, `{text, media_type, notes}`."
          required: false
          schema:
            type: boolean
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
        - name: format
          in: query
          description: The body's format. It overrides `Content-Type`.
          required: false
          schema:
            type: string
            enum:
              - csv
              - fixed
              - json
              - ndjson
              - xlsx
              - xlsb
              - xls
              - ods
              - parquet
              - arrow
              - avro
        - name: delimiter
          in: query
          description: "CSV: the cell separator, one or more characters or `tab`. Detected by default."
          required: false
          schema:
            type: string
        - name: quote
          in: query
          description: "CSV: the quote character."
          required: false
          schema:
            type: string
        - name: escape
          in: query
          description: "CSV: the character that escapes a quote or a delimiter."
          required: false
          schema:
            type: string
        - name: header
          in: query
          description: "CSV: `false` if there is no header, so that cells match columns by position."
          required: false
          schema:
            type: boolean
        - name: header_rows
          in: query
          description: "CSV and xlsx: the number of header rows. Their cells are joined by a space."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_lines
          in: query
          description: "CSV: the number of lines to skip at the start."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_footer
          in: query
          description: "CSV: the number of non-blank records to skip at the end."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: footer_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Trailing lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: preamble_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Leading lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: multiline
          in: query
          description: "CSV: `true` if a cell may contain lines that resemble rows, `false` if no cell spans lines."
          required: false
          schema:
            type: boolean
        - name: comment
          in: query
          description: "CSV: skip lines that start with this prefix."
          required: false
          schema:
            type: string
        - name: skip_empty_rows
          in: query
          description: "CSV: whether to skip blank lines and rows that have only delimiters."
          required: false
          schema:
            type: boolean
        - name: records_path
          in: query
          description: "JSON: a JSON Pointer to the rows, such as `/data` or `/orders/*/lines`. Detected by default."
          required: false
          schema:
            type: string
        - name: encoding
          in: query
          description: The text encoding, such as `windows-1252`. UTF-8 by default.
          required: false
          schema:
            type: string
        - name: decimal_mark
          in: query
          description: The decimal separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: group_mark
          in: query
          description: The thousands separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: sheet
          in: query
          description: "Workbooks: the name of the worksheet to read. By default, the first visible one, or else the only one whose header matches."
          required: false
          schema:
            type: string
        - name: fill_merged
          in: query
          description: "Workbooks: whether to repeat the value of a merged cell in each cell that it covers."
          required: false
          schema:
            type: boolean
      requestBody:
        description: The rows, as the body or as the only part of a multipart form.
        content:
          application/json:
            schema:
              type: array
              items:
                type: object
            example:
              - id: 1
                price: 9.99
          application/x-ndjson:
            schema:
              type: string
            example: "{\"id\":1,\"price\":9.99}\n"
          text/csv:
            schema:
              type: string
            example: "id,price\n1,9.99\n2,12.50\n"
        required: true
      responses:
        "200":
          description: The schema and a profile of the rows, or with `as` only the document.
          headers:
            Rowgate-Notes:
              schema:
                type: string
              description: "With `as`: the notes and `near_misses`, as a JSON array."
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Inferred"
                  - title: With as=json
                    type: object
                    required:
                      - columns
                  - title: With as=tableschema
                    type: object
                    required:
                      - fields
                  - $ref: "#/components/schemas/AnnotatedDocument"
            application/yaml:
              schema:
                type: object
            application/schema+json:
              schema:
                type: object
            application/xml:
              schema:
                type: string
            application/sql:
              schema:
                type: string
        "400":
          description: A parameter is invalid, or the body is empty, malformed or truncated.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The batch exceeds a limit. `detail` names its flag.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "415":
          description: The format, charset or compression is not supported.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: No header can be read, or a constraint cannot be written in the language of `as`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The server is at capacity. See `Retry-After`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /v1/convert:
    post:
      tags:
        - schemas
      summary: Convert a schema
      description: "Reads a schema in any language, validates it, and stores nothing. With `as`, the response is only the\ndocument, in that language."
      operationId: convert_schema
      parameters:
        - name: from
          in: query
          description: The language of the body; Rowgate's own JSON or YAML by default.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
              - dbt
        - name: as
          in: query
          description: Respond with only the document, in this language.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
        - name: notes
          in: query
          description: "With `as`: respond with an `AnnotatedDocument`, `{text, media_type, notes}`."
          required: false
          schema:
            type: boolean
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
        - name: dataset
          in: query
          description: Convert every table of the source, as a dataset.
          required: false
          schema:
            type: boolean
      requestBody:
        description: A schema, in the language that `from` names.
        content:
          application/json:
            schema:
              type: object
            example:
              columns:
                - name: id
                  type: int64
                  required: true
                - name: price
                  type: decimal
                  precision: 10
                  scale: 2
                  min: 0
          text/plain:
            schema:
              type: string
        required: true
      responses:
        "200":
          description: The schema and its notes, or with `as` only the document.
          headers:
            Rowgate-Notes:
              schema:
                type: string
              description: "With `as`: the notes, as a JSON array."
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Converted"
                  - title: With as=json
                    type: object
                    required:
                      - columns
                  - title: With as=tableschema
                    type: object
                    required:
                      - fields
                  - $ref: "#/components/schemas/AnnotatedDocument"
            application/yaml:
              schema:
                type: object
            application/schema+json:
              schema:
                type: object
            application/xml:
              schema:
                type: string
            application/sql:
              schema:
                type: string
        "413":
          description: The document exceeds `--max-schema-bytes`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The schema is invalid, or a constraint cannot be converted. `faults` lists every cause.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /schema.json:
    get:
      tags:
        - service
      summary: Read the JSON Schema of a schema document
      description: Editors use it to complete and validate keys.
      operationId: get_document_schema
      responses:
        "200":
          description: JSON Schema, draft 7.
          content:
            application/json:
              schema:
                type: object
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security: []
  /dataset.json:
    get:
      tags:
        - service
      summary: Read the JSON Schema of a dataset document
      description: Editors use it to complete and validate keys.
      operationId: get_dataset_meta_schema
      responses:
        "200":
          description: JSON Schema, draft 7.
          content:
            application/json:
              schema:
                type: object
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security: []
  "/v1/schemas/{name}/restore":
    post:
      tags:
        - schemas
      summary: Restore a retired schema
      operationId: restore_schema
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
      responses:
        "200":
          description: The schema is active, at this version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StoredSchema"
        "404":
          description: The schema does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: A list that the schema references has been deleted.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/schemas/{name}/versions":
    get:
      tags:
        - schemas
      summary: List a schema's versions, oldest first
      operationId: list_versions
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: limit
          in: query
          description: Page size; 100 by default.
          required: false
          schema:
            type: integer
            format: int32
            maximum: 1000
            minimum: 1
        - name: after
          in: query
          description: The `next` of the previous page.
          required: false
          schema:
            type: integer
            format: int64
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/VersionPage"
        "404":
          description: The schema does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/schemas/{name}/versions/{version}":
    get:
      tags:
        - schemas
      summary: Read one version
      description: The versions of a retired schema can be read too.
      operationId: get_version
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: version
          in: path
          required: true
          schema:
            type: integer
            format: int64
            minimum: 1
          example: 1
        - name: If-None-Match
          in: header
          description: Respond with 304 and no body if this `ETag` is the version's.
          required: false
          schema:
            type: string
        - name: as
          in: query
          description: Respond with only the document, in this language.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
        - name: notes
          in: query
          description: "With `as`: respond with an `AnnotatedDocument`, `{text, media_type, notes}`."
          required: false
          schema:
            type: boolean
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
      responses:
        "200":
          description: The version, or with `as` only its document.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
            Rowgate-Notes:
              schema:
                type: string
              description: "With `as`: the omissions, as a JSON array."
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/StoredSchema"
                  - title: With as=json
                    type: object
                    required:
                      - columns
                  - title: With as=tableschema
                    type: object
                    required:
                      - fields
                  - $ref: "#/components/schemas/AnnotatedDocument"
            application/yaml:
              schema:
                type: object
            application/schema+json:
              schema:
                type: object
            application/xml:
              schema:
                type: string
            application/sql:
              schema:
                type: string
        "304":
          description: "`If-None-Match` names this version."
        "404":
          description: The schema or the version does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: "With `as`: a constraint cannot be converted. `faults` lists each one."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/validate":
    post:
      tags:
        - datasets
      summary: Validate a load of several tables
      description: "The body is a zip, a tar, a multipart form of files, a workbook with a sheet for each table, or one file\nof several record types. It may be compressed, and so may each file. `max_results` applies to each table,\nand `expect_rows` to their total."
      operationId: validate_dataset
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: version
          in: query
          description: The schema version to use; the latest by default.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: format
          in: query
          description: The body's format. It overrides `Content-Type`.
          required: false
          schema:
            type: string
            enum:
              - csv
              - fixed
              - json
              - ndjson
              - xlsx
              - xlsb
              - xls
              - ods
              - parquet
              - arrow
              - avro
        - name: results
          in: query
          description: The rows to list. `rejected` includes rows with warnings.
          required: false
          schema:
            type: string
            enum:
              - all
              - rejected
              - none
        - name: max_results
          in: query
          description: The maximum number of rows to list. The summary stays exact.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: fail
          in: query
          description: Respond with 422, and the same report, if the batch does not pass.
          required: false
          schema:
            type: boolean
        - name: expect_rows
          in: query
          description: Fail the batch unless it has exactly this many rows.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: param.NAME
          in: query
          description: "The value of `:NAME` in the checks, as in `param.total=0.30`. It overrides the footer and the preamble."
          required: false
          schema:
            type: string
        - name: run
          in: query
          description: The ID of the run. A retry with the same ID replaces the earlier attempt.
          required: false
          schema:
            type: string
        - name: run_date
          in: query
          description: The logical date of the run, as `YYYY-MM-DD`; today in UTC by default.
          required: false
          schema:
            type: string
        - name: record
          in: query
          description: With `false`, the validation leaves no run.
          required: false
          schema:
            type: boolean
        - name: output
          in: query
          description: The content of the response; `split` is a zip archive.
          required: false
          schema:
            type: string
            enum:
              - report
              - accepted
              - rejected
              - split
        - name: as
          in: query
          description: The format of output rows; the input's by default.
          required: false
          schema:
            type: string
            enum:
              - csv
              - json
              - ndjson
              - xlsx
              - parquet
              - arrow
              - original
        - name: errors
          in: query
          description: The style of the codes and messages in rejected rows.
          required: false
          schema:
            type: string
            enum:
              - rowgate
              - talend
        - name: delimiter
          in: query
          description: "CSV: the cell separator, one or more characters or `tab`. Detected by default."
          required: false
          schema:
            type: string
        - name: quote
          in: query
          description: "CSV: the quote character."
          required: false
          schema:
            type: string
        - name: escape
          in: query
          description: "CSV: the character that escapes a quote or a delimiter."
          required: false
          schema:
            type: string
        - name: header
          in: query
          description: "CSV: `false` if there is no header, so that cells match columns by position."
          required: false
          schema:
            type: boolean
        - name: header_rows
          in: query
          description: "CSV and xlsx: the number of header rows. Their cells are joined by a space."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_lines
          in: query
          description: "CSV: the number of lines to skip at the start."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: skip_footer
          in: query
          description: "CSV: the number of non-blank records to skip at the end."
          required: false
          schema:
            type: integer
            minimum: 0
        - name: footer_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Trailing lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: preamble_pattern
          in: query
          description: "CSV and xlsx: a regex for a whole line. Leading lines that match are skipped. Named groups are parameters of checks."
          required: false
          schema:
            type: string
        - name: multiline
          in: query
          description: "CSV: `true` if a cell may contain lines that resemble rows, `false` if no cell spans lines."
          required: false
          schema:
            type: boolean
        - name: comment
          in: query
          description: "CSV: skip lines that start with this prefix."
          required: false
          schema:
            type: string
        - name: skip_empty_rows
          in: query
          description: "CSV: whether to skip blank lines and rows that have only delimiters."
          required: false
          schema:
            type: boolean
        - name: records_path
          in: query
          description: "JSON: a JSON Pointer to the rows, such as `/data` or `/orders/*/lines`. Detected by default."
          required: false
          schema:
            type: string
        - name: encoding
          in: query
          description: The text encoding, such as `windows-1252`. UTF-8 by default.
          required: false
          schema:
            type: string
        - name: decimal_mark
          in: query
          description: The decimal separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: group_mark
          in: query
          description: The thousands separator, for numeric columns that set none.
          required: false
          schema:
            type: string
        - name: sheet
          in: query
          description: "Workbooks: the name of the worksheet to read. By default, the first visible one, or else the only one whose header matches."
          required: false
          schema:
            type: string
        - name: fill_merged
          in: query
          description: "Workbooks: whether to repeat the value of a merged cell in each cell that it covers."
          required: false
          schema:
            type: boolean
      requestBody:
        description: The files.
        content:
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
          application/x-tar:
            schema:
              type: string
          application/zip:
            schema:
              type: string
          multipart/form-data:
            schema:
              $ref: "#/components/schemas/DatasetForm"
          text/plain:
            schema:
              type: string
        required: true
      responses:
        "200":
          description: "The report, or the rows that `output` selects: a zip with a file for each table, or with `as=xlsx` one workbook."
          headers:
            Rowgate-Accepted:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows without an error.
            Rowgate-Dataset-Version:
              schema:
                type: integer
                format: int64
              description: The version that was used.
            Rowgate-Drift:
              schema:
                type: string
              description: "`learning`, `normal` or `anomalous`, if a table's schema has `drift`."
            Rowgate-Passed:
              schema:
                type: boolean
              description: Whether the load passed its gates and checks.
            Rowgate-Recorded:
              schema:
                type: boolean
              description: False if the run could not be recorded.
            Rowgate-Rejected:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows with an error.
            Rowgate-Rows:
              schema:
                type: integer
                format: int64
                minimum: 0
              description: The number of rows in all tables.
            Rowgate-Run:
              schema:
                type: string
              description: The ID of the run, unless the request was added to a sum.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DatasetReport"
            application/zip:
              schema:
                type: string
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
        "400":
          description: A parameter is invalid, or the body is empty, malformed or truncated.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "404":
          description: The dataset or the version does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The dataset is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The load exceeds a limit. `detail` names its flag.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "415":
          description: A format, charset or compression is not supported.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The load did not pass under `fail=true`, or its accepted rows are withheld; or a `file_mismatch` or `header_mismatch` problem.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DatasetReport"
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The server is at capacity. See `Retry-After`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /v1/datasets:
    get:
      tags:
        - datasets
      summary: List datasets by name
      operationId: list_datasets
      parameters:
        - name: limit
          in: query
          description: Page size; 100 by default.
          required: false
          schema:
            type: integer
            format: int32
            maximum: 1000
            minimum: 1
        - name: after
          in: query
          description: The `next` of the previous page.
          required: false
          schema:
            type: string
        - name: include_retired
          in: query
          description: List retired datasets too.
          required: false
          schema:
            type: boolean
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DatasetPage"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}":
    get:
      tags:
        - datasets
      summary: Read the latest version
      operationId: get_dataset
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-None-Match
          in: header
          description: Respond with 304 and no body if this `ETag` is the version's.
          required: false
          schema:
            type: string
        - name: as
          in: query
          description: Respond with only the document, in this language.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
        - name: notes
          in: query
          description: "With `as`: respond with an `AnnotatedDocument`, `{text, media_type, notes}`."
          required: false
          schema:
            type: boolean
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
      responses:
        "200":
          description: The version, or with `as` only its document.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/StoredDataset"
                  - title: With as
                    type: object
                    required:
                      - tables
            application/yaml:
              schema:
                title: With as
                type: object
                required:
                  - tables
        "304":
          description: "`If-None-Match` names this version."
        "404":
          description: The dataset does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The dataset is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: A constraint cannot be converted. `faults` lists every cause.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    put:
      tags:
        - datasets
      summary: Store a dataset
      description: "The document becomes the next immutable version, unless it equals the latest. It is on disk\nbefore the response is sent."
      operationId: put_dataset
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
        - name: from
          in: query
          description: The language of the body; Rowgate's own JSON or YAML by default.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
              - dbt
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
        - name: allow_breaking
          in: query
          description: Store the document even if a change is breaking.
          required: false
          schema:
            type: boolean
      requestBody:
        description: A dataset document, or tables in the language that `from` names.
        content:
          application/json:
            schema:
              type: object
            example:
              tables:
                - name: orders
                  schema:
                    columns:
                      - name: id
                        type: int64
                        required: true
                      - name: price
                        type: decimal
                        precision: 10
                        scale: 2
                        min: 0
          application/yaml:
            schema:
              type: object
            example:
              tables:
                - name: orders
                  schema:
                    columns:
                      - name: id
                        type: int64
                        required: true
                      - name: price
                        type: decimal
                        precision: 10
                        scale: 2
                        min: 0
          text/plain:
            schema:
              type: string
        required: true
      responses:
        "200":
          description: The document equals the latest version.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PutDatasetResponse"
        "201":
          description: A version was added.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
            Location:
              schema:
                type: string
              description: The path of the new version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PutDatasetResponse"
        "409":
          description: A change is breaking. `faults` lists each one.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The dataset is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The document exceeds `--max-schema-bytes`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The dataset is invalid, or a schema or list that it references does not exist. `faults` lists every cause.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    delete:
      tags:
        - datasets
      summary: Retire a dataset
      description: It cannot be used or changed until it is restored. Its versions stay readable.
      operationId: retire_dataset
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
      responses:
        "204":
          description: The dataset is retired.
        "404":
          description: The dataset does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/diff":
    post:
      tags:
        - datasets
      summary: Compare a candidate with a stored dataset
      description: Lists each change, including those in the schemas of its tables, and whether it is breaking. Nothing is stored.
      operationId: diff_dataset
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: version
          in: query
          description: The version to compare with; the latest by default.
          required: false
          schema:
            type: integer
            format: int64
            minimum: 1
      requestBody:
        description: The candidate, as JSON or YAML.
        content:
          application/json:
            schema:
              type: object
            example:
              tables:
                - name: orders
                  schema:
                    columns:
                      - name: id
                        type: int64
                        required: true
                      - name: price
                        type: decimal
                        precision: 10
                        scale: 2
                        min: 0
          application/yaml:
            schema:
              type: object
            example:
              tables:
                - name: orders
                  schema:
                    columns:
                      - name: id
                        type: int64
                        required: true
                      - name: price
                        type: decimal
                        precision: 10
                        scale: 2
                        min: 0
        required: true
      responses:
        "200":
          description: The changes, breaking or not.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Comparison"
        "404":
          description: The dataset or the version does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "410":
          description: The dataset is retired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The document exceeds `--max-schema-bytes`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The candidate is invalid.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/restore":
    post:
      tags:
        - datasets
      summary: Restore a retired dataset
      operationId: restore_dataset
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
      responses:
        "200":
          description: The dataset is active, at this version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StoredDataset"
        "404":
          description: The dataset does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: A schema or list that the dataset references has been removed.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/versions":
    get:
      tags:
        - datasets
      summary: List a dataset's versions, oldest first
      operationId: list_dataset_versions
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: limit
          in: query
          description: Page size; 100 by default.
          required: false
          schema:
            type: integer
            format: int32
            maximum: 1000
            minimum: 1
        - name: after
          in: query
          description: The `next` of the previous page.
          required: false
          schema:
            type: integer
            format: int64
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/VersionPage"
        "404":
          description: The dataset does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/versions/{version}":
    get:
      tags:
        - datasets
      summary: Read one version
      description: The versions of a retired dataset can be read too.
      operationId: get_dataset_version
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: version
          in: path
          required: true
          schema:
            type: integer
            format: int64
            minimum: 1
          example: 1
        - name: If-None-Match
          in: header
          description: Respond with 304 and no body if this `ETag` is the version's.
          required: false
          schema:
            type: string
        - name: as
          in: query
          description: Respond with only the document, in this language.
          required: false
          schema:
            type: string
            enum:
              - yaml
              - json
              - talend
              - sql
              - tableschema
              - jsonschema
              - avro
              - datapackage
              - odcs
        - name: notes
          in: query
          description: "With `as`: respond with an `AnnotatedDocument`, `{text, media_type, notes}`."
          required: false
          schema:
            type: boolean
        - name: dialect
          in: query
          description: "SQL, ODCS and dbt: the database system, such as `postgres`."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.
          required: false
          schema:
            type: string
        - name: allow_lossy
          in: query
          description: Omit each constraint that cannot be converted, and add a note for it.
          required: false
          schema:
            type: boolean
      responses:
        "200":
          description: The version, or with `as` only its document.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/StoredDataset"
                  - title: With as
                    type: object
                    required:
                      - tables
            application/yaml:
              schema:
                title: With as
                type: object
                required:
                  - tables
        "304":
          description: "`If-None-Match` names this version."
        "404":
          description: The dataset or the version does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: A constraint cannot be converted. `faults` lists every cause.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /v1/lists:
    get:
      tags:
        - lists
      summary: List reference lists by name
      operationId: list_lists
      parameters:
        - name: limit
          in: query
          description: Page size; 100 by default.
          required: false
          schema:
            type: integer
            format: int32
            maximum: 1000
            minimum: 1
        - name: after
          in: query
          description: The `next` of the previous page.
          required: false
          schema:
            type: string
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListPage"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/lists/{name}":
    get:
      tags:
        - lists
      summary: Read a reference list
      operationId: get_list
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-None-Match
          in: header
          description: Respond with 304 and no body if this `ETag` is the version's.
          required: false
          schema:
            type: string
      responses:
        "200":
          description: The latest version.
          headers:
            ETag:
              schema:
                type: string
              description: The version, in quotes.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StoredList"
        "304":
          description: "`If-None-Match` names this version."
        "404":
          description: The list does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    put:
      tags:
        - lists
      summary: Store a reference list
      description: "The values become the list's next version. Schemas that reference the list use them immediately. The\nbody may be the only part of a multipart form."
      operationId: put_list
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
        - name: format
          in: query
          description: "`csv`, `json` or `lines`. By default it follows from `Content-Type` or the file name."
          required: false
          schema:
            type: string
        - name: header
          in: query
          description: Whether the first line is a header. Implies `csv`.
          required: false
          schema:
            type: boolean
        - name: encoding
          in: query
          description: UTF-8 by default.
          required: false
          schema:
            type: string
      requestBody:
        description: Up to a million values.
        content:
          application/json:
            schema:
              type: array
              items:
                type: string
            example:
              - FR
              - DE
          text/csv:
            schema:
              type: string
            example: "code\nFR\nDE\n"
          text/plain:
            schema:
              type: string
            example: "FR\nDE\n"
        required: true
      responses:
        "200":
          description: The values equal the latest version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListEntry"
        "201":
          description: A version was added.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListEntry"
        "400":
          description: The body is malformed, or resembles a table and has no `format`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The list has too many values, or exceeds `--max-list-bytes`.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    delete:
      tags:
        - lists
      summary: Delete a reference list
      operationId: delete_list
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: If-Match
          in: header
          description: "Proceed only if this `ETag` is the latest version's. `*` matches any version."
          required: false
          schema:
            type: string
        - name: If-None-Match
          in: header
          description: "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation."
          required: false
          schema:
            type: string
      responses:
        "204":
          description: The list is deleted.
        "404":
          description: The list does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "409":
          description: A schema that is not retired references the list.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "412":
          description: The condition of `If-Match` or `If-None-Match` is false.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/schemas/{name}/runs":
    get:
      tags:
        - runs
      summary: List runs
      description: The runs are ordered by descending `run_date`, and within a date from newest to oldest.
      operationId: list_schema_runs
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: from
          in: query
          description: The earliest `run_date`, as `YYYY-MM-DD`.
          required: false
          schema:
            type: string
        - name: to
          in: query
          description: The latest `run_date`, as `YYYY-MM-DD`.
          required: false
          schema:
            type: string
        - name: run_date
          in: query
          description: The only `run_date`, as `YYYY-MM-DD`.
          required: false
          schema:
            type: string
        - name: passed
          in: query
          description: Only the runs that passed, or only those that did not.
          required: false
          schema:
            type: boolean
        - name: drift
          in: query
          description: Only the runs with this drift status.
          required: false
          schema:
            type: string
            enum:
              - normal
              - learning
              - anomalous
        - name: metric
          in: query
          description: Add each run's value and expected range of this metric, as `metrics`.
          required: false
          schema:
            type: string
            enum:
              - row_count
              - reject_share
              - null_share
              - scale
              - zero_share
              - negative_share
              - length
              - distinct_share
              - category_mix
              - added_column
              - missing_column
              - duplicate_input
        - name: column
          in: query
          description: "With `metric`: only this column."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: "With `metric`: only this table of a dataset."
          required: false
          schema:
            type: string
        - name: limit
          in: query
          description: Page size, from 1 to 1,000; 100 by default.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: after
          in: query
          description: The `next` of the previous page.
          required: false
          schema:
            type: string
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunPage"
        "400":
          description: A parameter is invalid.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "404":
          description: The schema or dataset does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/schemas/{name}/runs/{id}":
    get:
      tags:
        - runs
      summary: Read a run
      operationId: get_schema_run
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: id
          in: path
          description: The ID of the run.
          required: true
          schema:
            type: string
          example: "2026-03-01"
        - name: as
          in: query
          description: Respond with the run's OpenLineage data quality facets.
          required: false
          schema:
            type: string
            enum:
              - openlineage
        - name: table
          in: query
          description: "With `as`: only this table of a dataset."
          required: false
          schema:
            type: string
      responses:
        "200":
          description: The run with its statistics and metrics, or its facets.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunBody"
        "400":
          description: A parameter is invalid.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "404":
          description: The run does not exist, or has expired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/schemas/{name}/runs/{id}/accept":
    post:
      tags:
        - runs
      summary: Accept a run as normal
      description: Its anomalies become the new normal for later runs, and a retry with the same input passes.
      operationId: accept_schema_run
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: id
          in: path
          description: The ID of the run.
          required: true
          schema:
            type: string
          example: "2026-03-01"
      responses:
        "204":
          description: The run is accepted.
        "404":
          description: The run does not exist, or has expired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    delete:
      tags:
        - runs
      summary: Withdraw the acceptance of a run
      operationId: withdraw_schema_run_acceptance
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: id
          in: path
          description: The ID of the run.
          required: true
          schema:
            type: string
          example: "2026-03-01"
      responses:
        "204":
          description: The run is not accepted.
        "404":
          description: The run does not exist, or has expired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/runs":
    get:
      tags:
        - runs
      summary: List runs
      description: The runs are ordered by descending `run_date`, and within a date from newest to oldest.
      operationId: list_dataset_runs
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: from
          in: query
          description: The earliest `run_date`, as `YYYY-MM-DD`.
          required: false
          schema:
            type: string
        - name: to
          in: query
          description: The latest `run_date`, as `YYYY-MM-DD`.
          required: false
          schema:
            type: string
        - name: run_date
          in: query
          description: The only `run_date`, as `YYYY-MM-DD`.
          required: false
          schema:
            type: string
        - name: passed
          in: query
          description: Only the runs that passed, or only those that did not.
          required: false
          schema:
            type: boolean
        - name: drift
          in: query
          description: Only the runs with this drift status.
          required: false
          schema:
            type: string
            enum:
              - normal
              - learning
              - anomalous
        - name: metric
          in: query
          description: Add each run's value and expected range of this metric, as `metrics`.
          required: false
          schema:
            type: string
            enum:
              - row_count
              - reject_share
              - null_share
              - scale
              - zero_share
              - negative_share
              - length
              - distinct_share
              - category_mix
              - added_column
              - missing_column
              - duplicate_input
        - name: column
          in: query
          description: "With `metric`: only this column."
          required: false
          schema:
            type: string
        - name: table
          in: query
          description: "With `metric`: only this table of a dataset."
          required: false
          schema:
            type: string
        - name: limit
          in: query
          description: Page size, from 1 to 1,000; 100 by default.
          required: false
          schema:
            type: integer
            minimum: 0
        - name: after
          in: query
          description: The `next` of the previous page.
          required: false
          schema:
            type: string
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunPage"
        "400":
          description: A parameter is invalid.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "404":
          description: The schema or dataset does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/runs/{id}":
    get:
      tags:
        - runs
      summary: Read a run
      operationId: get_dataset_run
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: id
          in: path
          description: The ID of the run.
          required: true
          schema:
            type: string
          example: "2026-03-01"
        - name: as
          in: query
          description: Respond with the run's OpenLineage data quality facets.
          required: false
          schema:
            type: string
            enum:
              - openlineage
        - name: table
          in: query
          description: "With `as`: only this table of a dataset."
          required: false
          schema:
            type: string
      responses:
        "200":
          description: The run with its statistics and metrics, or its facets.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunBody"
        "400":
          description: A parameter is invalid.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "404":
          description: The run does not exist, or has expired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  "/v1/datasets/{name}/runs/{id}/accept":
    post:
      tags:
        - runs
      summary: Accept a run as normal
      description: Its anomalies become the new normal for later runs, and a retry with the same input passes.
      operationId: accept_dataset_run
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: id
          in: path
          description: The ID of the run.
          required: true
          schema:
            type: string
          example: "2026-03-01"
      responses:
        "204":
          description: The run is accepted.
        "404":
          description: The run does not exist, or has expired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
    delete:
      tags:
        - runs
      summary: Withdraw the acceptance of a run
      operationId: withdraw_dataset_run_acceptance
      parameters:
        - name: name
          in: path
          description: "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`."
          required: true
          schema:
            type: string
          example: orders
        - name: id
          in: path
          description: The ID of the run.
          required: true
          schema:
            type: string
          example: "2026-03-01"
      responses:
        "204":
          description: The run is not accepted.
        "404":
          description: The run does not exist, or has expired.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "403":
          description: The token is not an admin token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /healthz:
    get:
      tags:
        - service
      summary: Check that the process is running
      operationId: healthz
      responses:
        "200":
          description: The process is running.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Health"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security: []
  /readyz:
    get:
      tags:
        - service
      summary: Check that the server can accept requests
      description: Cached schemas validate without the database, so a database outage takes no replica out of service.
      operationId: readyz
      parameters:
        - name: database
          in: query
          description: Query the database, and fail unless it responds.
          required: false
          schema:
            type: boolean
      responses:
        "200":
          description: The server is ready. `status` is `degraded` while the database is down.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Health"
        "503":
          description: "With `database=true`: the database does not respond."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security: []
  /metrics:
    get:
      tags:
        - service
      summary: Read the metrics
      operationId: get_metrics
      responses:
        "200":
          description: OpenMetrics text, for Prometheus.
          content:
            application/openmetrics-text:
              schema:
                type: string
        "401":
          description: The token is missing or unknown.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security:
        - token: []
        - {}
  /openapi.yaml:
    get:
      tags:
        - service
      summary: Read this description
      operationId: get_openapi
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml:
              schema:
                type: string
        default:
          description: Any other error. `code` identifies it.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security: []
components:
  schemas:
    AnnotatedDocument:
      type: object
      description: The response to `as` with `notes=true`.
      required:
        - text
        - media_type
        - notes
      properties:
        text:
          type: string
        media_type:
          type: string
        notes:
          type: array
          items:
            type: string
    Anomaly:
      type: object
      description: A metric that is outside its expected range.
      required:
        - metric
        - value
        - expected_min
        - expected_max
        - message
      properties:
        metric:
          $ref: "#/components/schemas/DriftMetric"
        table:
          type:
            - string
            - "null"
          description: The table, in a dataset.
        column:
          type:
            - string
            - "null"
          description: Null for a metric of the whole input.
        category:
          type:
            - string
            - "null"
          description: For `category_mix`, the value whose share is measured.
        value:
          type: number
          format: double
        expected_min:
          type: number
          format: double
        expected_max:
          type: number
          format: double
        message:
          type: string
    Change:
      type: object
      description: One difference between two schemas.
      required:
        - path
        - breaking
        - reason
      properties:
        path:
          type: string
          description: The path in the new document, or in the old one for a removal.
          example: "columns[1].max_length"
        breaking:
          type: boolean
          description: "Whether a previously accepted row could be rejected, or a column is removed, renamed, retyped or\nmoved."
        reason:
          type: string
    CheckComparison:
      type: object
      description: One comparison in a check, with the values on both sides.
      required:
        - expression
        - passed
        - left
        - right
      properties:
        expression:
          type: string
          example: "SUM(amount) = :total"
        passed:
          type: boolean
          description: Whether the comparison is true.
        left:
          type:
            - string
            - "null"
          description: The value on the left, as text so that a number stays exact. Null if it is NULL or redacted.
        right:
          type:
            - string
            - "null"
          description: The value on the right.
        redacted:
          type: boolean
          description: Whether both values are omitted, because they may reveal a `sensitive` column.
    CheckResult:
      type: object
      description: The result of a check, or of a `max_failed` or `max_failed_percent` setting.
      required:
        - name
        - passed
        - severity
        - comparisons
      properties:
        name:
          type: string
          description: The name of the check, or a name such as `columns.city.max_failed`.
        passed:
          type: boolean
        severity:
          $ref: "#/components/schemas/CheckSeverity"
        message:
          type:
            - string
            - "null"
          description: Why the check failed.
        comparisons:
          type: array
          items:
            $ref: "#/components/schemas/CheckComparison"
          description: The comparisons in the check, in order.
    CheckSeverity:
      type: string
      description: Whether a failed check fails the batch.
      enum:
        - error
        - warning
    Code:
      type: string
      description: Why a row was rejected or warned about.
      enum:
        - required
        - wrong_type
        - wrong_format
        - out_of_range
        - precision_loss
        - too_long
        - too_short
        - pattern_mismatch
        - not_allowed
        - not_multiple
        - nonexistent_time
        - ambiguous_time
        - day_shift
        - invalid_text
        - duplicate
        - unknown_reference
        - foreign_key
        - parent_rejected
        - child_rejected
        - rule_failed
        - unknown_column
        - wrong_cell_count
        - malformed_row
    ColumnProfile:
      type: object
      required:
        - name
        - type
        - nulls
        - min_length
        - max_length
        - near_misses
        - notes
      properties:
        name:
          type: string
        type:
          type: string
        nulls:
          type: integer
          format: int64
          description: Empty cells, absent keys, and the markers in the column's `null_values`.
          minimum: 0
        min_length:
          type: integer
          description: In characters of the input text. Both lengths are 0 if every cell is null.
          minimum: 0
        max_length:
          type: integer
          minimum: 0
        min:
          description: The minimum of a numeric column or, in ISO 8601 format, of a date or time column.
        max: {}
        near_misses:
          type: array
          items:
            $ref: "#/components/schemas/NearMiss"
        notes:
          type: array
          items:
            type: string
    ColumnStatistics:
      type: object
      description: The statistics of one column in one run.
      required:
        - name
        - values
        - nulls
        - absent
      properties:
        name:
          type: string
        values:
          type: integer
          format: int64
          description: The number of cells that are not null.
          minimum: 0
        nulls:
          type: integer
          format: int64
          description: The number of null cells, before a `default` is applied.
          minimum: 0
        absent:
          type: integer
          format: int64
          description: The number of rows that lack the column or the JSON key. They also count as `nulls`.
          minimum: 0
        distinct:
          type:
            - integer
            - "null"
          format: int64
          description: The estimated number of distinct values.
          minimum: 0
        numbers:
          oneOf:
            - $ref: "#/components/schemas/Distribution"
              description: The values of a numeric column.
            - type: "null"
        lengths:
          oneOf:
            - $ref: "#/components/schemas/Distribution"
              description: The lengths of a text column's values, in bytes.
            - type: "null"
        shares:
          type:
            - object
            - "null"
          description: The share of each value of the schema's `enum`, or of `true` and `false`, among the values.
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
    Comparison:
      allOf:
        - $ref: "#/components/schemas/Diff"
        - type: object
          required:
            - name
            - version
            - breaking
          properties:
            name:
              type: string
              example: orders
            version:
              type: integer
              format: int64
              description: The stored version that the candidate was compared with.
              example: 3
            breaking:
              type: boolean
              description: Whether any change is breaking.
            flips:
              $ref: "#/components/schemas/Flips"
              description: Present if rows were sent.
      description: The changes that a candidate would make.
    Converted:
      type: object
      description: A schema or a dataset, and notes on the parts of its source that were changed or omitted.
      required:
        - schema
        - notes
      properties:
        schema:
          type: object
        notes:
          type: array
          items:
            type: string
    DatasetForm:
      type: object
      description: The files of a load. A field may have any name, and one that is named after a table selects it.
      required:
        - files
      properties:
        files:
          type: array
          items:
            type: string
            format: binary
    DatasetPage:
      type: object
      required:
        - datasets
      properties:
        datasets:
          type: array
          items:
            $ref: "#/components/schemas/SchemaEntry"
        next:
          type:
            - string
            - "null"
          description: The `after` of the next page, or null on the last page.
    DatasetReport:
      type: object
      description: The results of each table, and a summary of the load.
      required:
        - dataset
        - summary
        - load_order
        - tables
      properties:
        dataset:
          $ref: "#/components/schemas/NamedVersion"
        run:
          $ref: "#/components/schemas/RunReceipt"
          description: Absent with `record=false`, and for a request that was added to a sum.
        lists:
          type: array
          items:
            $ref: "#/components/schemas/NamedVersion"
          description: The reference lists that were used, if any.
        summary:
          $ref: "#/components/schemas/DatasetSummary"
        notices:
          type: array
          items:
            type: string
          description: Messages about the load as a whole, if any.
        load_order:
          type: array
          items:
            type: string
          description: The names of all tables, each after its parents.
        tables:
          type: array
          items:
            $ref: "#/components/schemas/TableReport"
          description: In the order of the dataset.
    DatasetSummary:
      type: object
      description: The totals of all tables.
      required:
        - passed
        - rows
        - accepted
        - rejected
        - warned
        - failed_gates
        - checks
      properties:
        passed:
          type: boolean
          description: Whether every table and every check passed, and every line has a table.
        rows:
          type: integer
          format: int64
          description: The number of data rows.
          minimum: 0
        accepted:
          type: integer
          format: int64
          description: The number of rows without errors.
          minimum: 0
        rejected:
          type: integer
          format: int64
          description: The number of rows with errors.
          minimum: 0
        warned:
          type: integer
          format: int64
          description: The number of accepted rows that have warnings.
          minimum: 0
        failed_gates:
          type: array
          items:
            type: string
          description: "`TABLE.GATE` for a table's gate, `checks.NAME`, `expect_rows` and `unmatched_lines`."
        checks:
          type: array
          items:
            $ref: "#/components/schemas/CheckResult"
          description: The result of each of the dataset's checks.
        unmatched_lines:
          type: array
          items:
            $ref: "#/components/schemas/UnmatchedLines"
          description: The lines that no `record_pattern` matches, by file. Omitted if there are none.
        drift:
          $ref: "#/components/schemas/Drift"
          description: The comparison with earlier runs, over all tables of a stored dataset whose schemas have `drift`.
    Diff:
      type: object
      description: All differences between two schemas.
      required:
        - changes
        - notes
      properties:
        changes:
          type: array
          items:
            $ref: "#/components/schemas/Change"
        notes:
          type: array
          items:
            type: string
          description: Effects that are not specific to one change.
    Distribution:
      type: object
      description: A summary of numbers. Each figure has three significant digits.
      required:
        - quantiles
        - nonzero_share
        - scale
        - log_deviation
      properties:
        quantiles:
          type: array
          items:
            type: number
            format: double
          description: The quantiles at 0.1, 0.25, 0.5, 0.75 and 0.9.
        nonzero_share:
          type: number
          format: double
          description: The share of the numbers that are not zero.
        negative_share:
          type: number
          format: double
          description: The share of the numbers that are below zero.
        scale:
          type: number
          format: double
          description: The geometric mean of the magnitudes that are not zero. It is 0 if there are fewer than 20.
        log_deviation:
          type: number
          format: double
          description: The standard deviation of the natural logarithms of those magnitudes.
    Drift:
      type: object
      description: The comparison of a run with earlier runs.
      required:
        - status
        - baseline_runs
        - anomalies
      properties:
        status:
          $ref: "#/components/schemas/DriftStatus"
        baseline_runs:
          type: integer
          description: The number of runs in the baseline.
          minimum: 0
        anomalies:
          type: array
          items:
            $ref: "#/components/schemas/Anomaly"
    DriftMetric:
      type: string
      description: A property of a run that is compared with earlier runs.
      enum:
        - row_count
        - reject_share
        - null_share
        - scale
        - zero_share
        - negative_share
        - length
        - distinct_share
        - category_mix
        - added_column
        - missing_column
        - duplicate_input
    DriftStatus:
      type: string
      description: The verdict on a run. The variants are ordered by precedence among the tables of a dataset.
      enum:
        - normal
        - learning
        - anomalous
    FileReport:
      type: object
      description: The results of one file or sheet.
      required:
        - name
        - input
        - results
      properties:
        name:
          type: string
        input:
          $ref: "#/components/schemas/Input"
        results:
          type: array
          items:
            $ref: "#/components/schemas/RowResult"
          description: In input order. Rows are counted from 1 in each file.
    Fix:
      type: object
      description: The schema change that a hint suggests.
      required:
        - set
      properties:
        column:
          type:
            - string
            - "null"
          description: The column to change. If absent, the keys of `set` are top-level keys of the schema.
        set:
          type: object
          description: The keys to set, with their complete new values. A list includes its existing items.
    FlipReason:
      type: object
      required:
        - code
        - count
        - first_row
      properties:
        code:
          $ref: "#/components/schemas/Code"
        column:
          type:
            - string
            - "null"
        rule:
          type:
            - string
            - "null"
        count:
          type: integer
          format: int64
          minimum: 0
        first_row:
          type: integer
          format: int64
          minimum: 0
    Flipped:
      type: object
      required:
        - count
        - reasons
        - rows
        - truncated
      properties:
        count:
          type: integer
          format: int64
          minimum: 0
        reasons:
          type: array
          items:
            $ref: "#/components/schemas/FlipReason"
          description: The errors of these rows, grouped by code, column and rule, in order of first appearance.
        rows:
          type: array
          items:
            $ref: "#/components/schemas/FlippedRow"
          description: The first `max_results` rows.
        truncated:
          type: boolean
          description: Whether `count` exceeds the number of listed rows.
    FlippedRow:
      type: object
      required:
        - row
        - line
        - errors
      properties:
        row:
          type: integer
          format: int64
          minimum: 0
        line:
          type: integer
          format: int64
          minimum: 0
        errors:
          type: array
          items:
            $ref: "#/components/schemas/RowFinding"
    Flips:
      type: object
      description: The rows whose status would change under the new schema version.
      required:
        - before
        - after
        - newly_rejected
        - newly_accepted
        - notes
      properties:
        before:
          $ref: "#/components/schemas/Outcome"
          description: The outcome under the old version.
        after:
          $ref: "#/components/schemas/Outcome"
          description: The outcome under the new version.
        newly_rejected:
          $ref: "#/components/schemas/Flipped"
          description: Rows that only the new version rejects, with their errors under it.
        newly_accepted:
          $ref: "#/components/schemas/Flipped"
          description: Rows that only the old version rejects, with their errors under it.
        notes:
          type: array
          items:
            type: string
    Format:
      type: string
      description: An input format.
      enum:
        - csv
        - fixed
        - json
        - ndjson
        - xlsx
        - xlsb
        - xls
        - ods
        - parquet
        - arrow
        - avro
    Group:
      type: object
      description: All findings with one code in one column, key or rule.
      required:
        - code
        - count
        - first_row
      properties:
        code:
          $ref: "#/components/schemas/Code"
        column:
          type:
            - string
            - "null"
          description: The name of the column or key.
        rule:
          type:
            - string
            - "null"
          description: The name of the rule.
        path:
          type:
            - string
            - "null"
          description: "A JSON Pointer in which `*` is any list index or map key. Present if the findings have a `path`."
          example: "/lines/*/qty"
        count:
          type: integer
          format: int64
          description: The number of findings.
          minimum: 0
        first_row:
          type: integer
          format: int64
          description: The first row with such a finding, counted from 1.
          minimum: 0
        first_file:
          type:
            - string
            - "null"
          description: The file of that row. Present in a dataset, and in a batch of several files.
        hint:
          type:
            - string
            - "null"
          description: The setting that would make these values valid, or the data corruption that they indicate.
        fix:
          oneOf:
            - $ref: "#/components/schemas/Fix"
              description: The hint's setting as a schema patch. Omitted if the hint names no single setting.
            - type: "null"
    Health:
      type: object
      required:
        - status
      properties:
        status:
          type: string
          example: ok
    Inferred:
      type: object
      description: An inferred schema, with the profile of the input.
      required:
        - schema
        - profile
        - input
      properties:
        schema:
          type: object
        profile:
          $ref: "#/components/schemas/Profile"
        input:
          $ref: "#/components/schemas/Input"
    InlineForm:
      type: object
      description: A schema and the rows to validate against it.
      required:
        - schema
        - data
      properties:
        schema:
          type: string
          format: binary
          description: A schema document, as JSON or YAML.
        data:
          type: string
          format: binary
    Input:
      type: object
      description: How the body was read.
      required:
        - format
        - encoding
        - skipped_lines
        - notices
      properties:
        format:
          $ref: "#/components/schemas/Format"
          description: The declared or detected format.
        encoding:
          type: string
          description: The name of the text encoding.
        sheet:
          type:
            - string
            - "null"
          description: The name of the worksheet, for a workbook.
        records_path:
          type:
            - string
            - "null"
          description: The declared or detected location of the rows, for JSON whose rows are inside an envelope.
        delimiter:
          type:
            - string
            - "null"
          description: The declared or detected delimiter, for CSV.
        header_line:
          type:
            - integer
            - "null"
          format: int64
          description: The one-based line on which the header starts, if the input has a header row.
          minimum: 0
        skipped_lines:
          type: integer
          format: int64
          description: The number of lines that are neither a row nor the header.
          minimum: 0
        notices:
          type: array
          items:
            type: string
          description: Messages about parts of the input that were skipped or ignored.
    ListEntry:
      type: object
      description: A list's latest version.
      required:
        - name
        - version
        - updated_at
        - count
      properties:
        name:
          type: string
          example: countries
        version:
          type: integer
          format: int64
          example: 2
        updated_at:
          type: string
          format: date-time
          example: "2026-03-01T09:30:00.000Z"
        count:
          type: integer
          format: int64
          description: The number of values.
          example: 249
    ListPage:
      type: object
      required:
        - lists
      properties:
        lists:
          type: array
          items:
            $ref: "#/components/schemas/ListEntry"
        next:
          type:
            - string
            - "null"
          description: The `after` of the next page, or null on the last page.
    Measurement:
      type: object
      description: The value of a metric in a run, and the range that was expected.
      required:
        - metric
        - value
      properties:
        metric:
          $ref: "#/components/schemas/DriftMetric"
        table:
          type:
            - string
            - "null"
          description: The table, in a dataset.
        column:
          type:
            - string
            - "null"
        category:
          type:
            - string
            - "null"
          description: For `category_mix`, the value whose share is measured.
        value:
          type: number
          format: double
        expected_min:
          type:
            - number
            - "null"
          format: double
          description: Null if the metric has no baseline yet.
        expected_max:
          type:
            - number
            - "null"
          format: double
          description: Null if the metric has no baseline yet.
    NamedVersion:
      type: object
      description: The version of a schema or list that a batch was validated against.
      required:
        - name
        - version
      properties:
        name:
          type: string
          description: The name in the registry.
        version:
          type: integer
          format: int64
          description: The version number, from 1.
    NearMiss:
      type: object
      description: A type that matches most of a column's values.
      required:
        - type
        - count
        - first_row
        - value
        - message
      properties:
        type:
          type: string
        count:
          type: integer
          format: int64
          description: The number of values that do not match the type.
          minimum: 0
        first_row:
          type: integer
          format: int64
          minimum: 0
        value:
          type: string
          description: The first such value, truncated if long.
        message:
          type: string
          example: "an integer but for 1 of 300,001 rows: row 300,001 has `a`"
    OpenLineageFacets:
      type: object
      description: The `inputFacets` of an OpenLineage input dataset.
      required:
        - dataQualityAssertions
        - dataQualityMetrics
      properties:
        dataQualityAssertions:
          type: object
        dataQualityMetrics:
          type: object
    Outcome:
      type: object
      description: The validation result of one schema version.
      required:
        - passed
        - rows
        - accepted
        - rejected
      properties:
        passed:
          type: boolean
        rows:
          type: integer
          format: int64
          minimum: 0
        accepted:
          type: integer
          format: int64
          minimum: 0
        rejected:
          type: integer
          format: int64
          minimum: 0
        refusal:
          type:
            - string
            - "null"
          description: The error message if the header does not match the schema, in which case no row is read or accepted.
    Problem:
      type: object
      description: The cause of a failed request (RFC 9457).
      required:
        - type
        - title
        - status
        - code
        - detail
      properties:
        type:
          type: string
          description: "Always `about:blank`. `code` identifies the kind of error."
        title:
          type: string
        status:
          type: integer
          format: int32
          minimum: 0
        code:
          $ref: "#/components/schemas/Reason"
        detail:
          type: string
          description: The cause and, if there is one, the remedy.
        faults:
          type: array
          items:
            $ref: "#/components/schemas/SchemaFault"
          description: For `invalid_schema`, every error in the document. For `breaking_change`, every breaking change.
      examples:
        - type: "about:blank"
          title: Unprocessable Entity
          status: 422
          code: invalid_schema
          detail: "the schema is invalid at columns[0].max_lenght: unknown key \"max_lenght\"; did you mean `max_length`?"
          faults:
            - path: "columns[0].max_lenght"
              message: "unknown key \"max_lenght\"; did you mean `max_length`?"
    Profile:
      type: object
      required:
        - rows
        - notes
        - columns
      properties:
        rows:
          type: integer
          format: int64
          minimum: 0
        notes:
          type: array
          items:
            type: string
          description: Notes on the file as a whole, and on rows that every schema rejects.
        columns:
          type: array
          items:
            $ref: "#/components/schemas/ColumnProfile"
    PutAnswer:
      allOf:
        - $ref: "#/components/schemas/StoredSchema"
        - $ref: "#/components/schemas/Diff"
      description: A version, and its differences from the previous version.
    PutDatasetResponse:
      allOf:
        - $ref: "#/components/schemas/StoredDataset"
        - $ref: "#/components/schemas/Diff"
      description: A version, and its differences from the previous version.
    Reason:
      type: string
      description: The stable code of an error.
      enum:
        - invalid_parameter
        - empty_body
        - malformed_body
        - unauthorized
        - forbidden
        - forbidden_origin
        - not_found
        - method_not_allowed
        - request_timeout
        - list_in_use
        - schema_in_use
        - breaking_change
        - schema_retired
        - dataset_retired
        - version_mismatch
        - limit_exceeded
        - unsupported_format
        - invalid_schema
        - header_mismatch
        - file_mismatch
        - internal
        - unavailable
    Report:
      type: object
      description: A result for each row, and a summary of the batch.
      required:
        - summary
      properties:
        schema:
          $ref: "#/components/schemas/NamedVersion"
          description: Absent for an inline schema.
        run:
          $ref: "#/components/schemas/RunReceipt"
          description: Absent with `record=false`, for an inline schema, and for a request that was added to a sum.
        lists:
          type: array
          items:
            $ref: "#/components/schemas/NamedVersion"
          description: The reference lists that were used, if any.
        summary:
          $ref: "#/components/schemas/Summary"
        input:
          $ref: "#/components/schemas/Input"
          description: Absent with `files`.
        results:
          type: array
          items:
            $ref: "#/components/schemas/RowResult"
          description: In input order, as selected by `results` and `max_results`. Absent with `files`.
        files:
          type: array
          items:
            $ref: "#/components/schemas/FileReport"
          description: Present if the batch has several files, in natural name order.
        truncated:
          type: boolean
          description: True if `max_results` truncated `results`. The summary is exact in both cases.
    RootCause:
      type: object
      description: The row whose own error led, through foreign keys, to the rejection of another row.
      required:
        - table
        - file
        - row
        - line
        - code
      properties:
        table:
          type: string
          description: The name of its table.
        file:
          type: string
          description: The name of its file.
        row:
          type: integer
          format: int64
          description: Counts the data rows of the file from 1.
          minimum: 0
        line:
          type: integer
          format: int64
          description: The physical line where the row starts.
          minimum: 0
        code:
          $ref: "#/components/schemas/Code"
          description: The code of its first error.
        column:
          type:
            - string
            - "null"
          description: The name of that error's column or key.
        rule:
          type:
            - string
            - "null"
          description: The name of that error's rule.
    RowFinding:
      type: object
      description: One error or warning of a row.
      required:
        - code
        - message
      properties:
        code:
          $ref: "#/components/schemas/Code"
        column:
          type:
            - string
            - "null"
          description: The name of the column or key.
        rule:
          type:
            - string
            - "null"
          description: The name of the rule.
        path:
          type:
            - string
            - "null"
          description: A JSON Pointer to the value in its row. Present for a nested column, and for a column with a `path`.
          example: /lines/1/qty
        value:
          type:
            - string
            - "null"
          description: Truncated if long, and omitted if sensitive.
        message:
          type: string
          description: What was expected and what was found.
    RowResult:
      type: object
      description: The validation result of one row.
      required:
        - row
        - status
      properties:
        row:
          type: integer
          format: int64
          description: Counts data rows from 1.
          minimum: 0
        status:
          $ref: "#/components/schemas/Status"
        line:
          type: integer
          format: int64
          description: The physical line where the row starts. Present for rows with findings.
          minimum: 0
        key:
          type: object
          description: The primary key's cells by column name, except sensitive ones. Present for rows with findings.
        errors:
          type: array
          items:
            $ref: "#/components/schemas/RowFinding"
          description: The findings that reject the row.
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/RowFinding"
          description: The findings that do not reject the row.
        root_cause:
          $ref: "#/components/schemas/RootCause"
          description: Present for a row of a dataset that has `parent_rejected` or `child_rejected`.
    Run:
      type: object
      description: One validation against a stored schema or dataset, or the sum of one minute's small requests.
      required:
        - id
        - kind
        - time
        - run_date
        - version
        - passed
        - requests
        - failed_requests
        - rows
        - accepted
        - rejected
        - warned
        - failed_gates
        - errors
        - warnings
        - checks
        - bytes
        - duration_ms
      properties:
        id:
          type: string
          example: "2026-03-01"
        kind:
          $ref: "#/components/schemas/RunKind"
        time:
          type: string
          format: date-time
          description: When the validation ended. For a sum, when the first did.
          example: "2026-03-01T09:30:00.000Z"
        run_date:
          type: string
          format: date
          description: The logical date.
          example: "2026-03-01"
        version:
          type: integer
          format: int64
          description: The version of the schema or dataset.
        passed:
          type: boolean
          description: For a sum, whether every request passed.
        error:
          oneOf:
            - $ref: "#/components/schemas/Reason"
              description: The code of the error with which the input was refused.
            - type: "null"
        requests:
          type: integer
          format: int64
          description: "1, except in a sum."
          minimum: 0
        failed_requests:
          type: integer
          format: int64
          description: The number of requests that did not pass.
          minimum: 0
        rows:
          type: integer
          format: int64
          minimum: 0
        accepted:
          type: integer
          format: int64
          minimum: 0
        rejected:
          type: integer
          format: int64
          minimum: 0
        warned:
          type: integer
          format: int64
          minimum: 0
        failed_gates:
          type: array
          items:
            type: string
        errors:
          type: array
          items:
            $ref: "#/components/schemas/RunGroup"
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/RunGroup"
        checks:
          type: array
          items:
            $ref: "#/components/schemas/RunCheck"
        tables:
          type: array
          items:
            $ref: "#/components/schemas/RunTable"
          description: The counts of each table, for a dataset.
        bytes:
          type: integer
          format: int64
          description: The size of the request body, as it was sent.
          minimum: 0
        duration_ms:
          type: number
          format: double
        request_id:
          type:
            - string
            - "null"
          description: The `X-Request-Id`. Null for a sum of several requests.
        drift:
          oneOf:
            - $ref: "#/components/schemas/Drift"
              description: Present if a schema has `drift`. A sum has that of its first anomalous request, if any.
            - type: "null"
        accepted_at:
          type:
            - string
            - "null"
          format: date-time
          description: When the anomalies were accepted as the new normal.
        statistics:
          oneOf:
            - $ref: "#/components/schemas/Statistics"
              description: For a schema with `drift`. Only the route of one run includes it.
            - type: "null"
        metrics:
          type:
            - array
            - "null"
          items:
            $ref: "#/components/schemas/Measurement"
          description: Each metric with its expected range. A page of runs has only those that `metric` selects.
    RunBody:
      oneOf:
        - $ref: "#/components/schemas/Run"
        - $ref: "#/components/schemas/OpenLineageFacets"
      description: A run or, with `as=openlineage`, its facets.
    RunCheck:
      type: object
      description: The verdict of a check, without the values that it compared.
      required:
        - name
        - passed
        - severity
      properties:
        name:
          type: string
        table:
          type:
            - string
            - "null"
        passed:
          type: boolean
        severity:
          $ref: "#/components/schemas/CheckSeverity"
    RunGroup:
      type: object
      description: The number of findings with one code in one column, key or rule.
      required:
        - code
        - count
        - first_row
      properties:
        code:
          $ref: "#/components/schemas/Code"
        table:
          type:
            - string
            - "null"
        column:
          type:
            - string
            - "null"
        rule:
          type:
            - string
            - "null"
        path:
          type:
            - string
            - "null"
          description: "A JSON Pointer in which `*` is any list index or map key."
        count:
          type: integer
          format: int64
          minimum: 0
        first_row:
          type: integer
          format: int64
          description: The first row with such a finding, in the first request that had one.
          minimum: 0
    RunKind:
      type: string
      description: How a run got its ID.
      enum:
        - named
        - unnamed
        - sum
    RunPage:
      type: object
      required:
        - runs
      properties:
        runs:
          type: array
          items:
            $ref: "#/components/schemas/Run"
        next:
          type:
            - string
            - "null"
          description: The `after` of the next page, or null on the last page.
    RunReceipt:
      type: object
      description: Whether a validation is in the run history.
      required:
        - recorded
      properties:
        id:
          type:
            - string
            - "null"
          description: The ID of the run. Null if an unnamed run was not recorded.
        recorded:
          type: boolean
          description: False if the database is unavailable. A named run is durable if this is true.
    RunTable:
      type: object
      description: One table in a run of a dataset.
      required:
        - name
        - rows
        - accepted
        - rejected
        - warned
      properties:
        name:
          type: string
        rows:
          type: integer
          format: int64
          minimum: 0
        accepted:
          type: integer
          format: int64
          minimum: 0
        rejected:
          type: integer
          format: int64
          minimum: 0
        warned:
          type: integer
          format: int64
          minimum: 0
        statistics:
          oneOf:
            - $ref: "#/components/schemas/Statistics"
              description: If its schema has `drift`. Only the route of one run includes it.
            - type: "null"
    SchemaEntry:
      type: object
      description: The name and the latest version of a schema or a dataset.
      required:
        - name
        - version
        - updated_at
      properties:
        name:
          type: string
          example: orders
        version:
          type: integer
          format: int64
          example: 3
        updated_at:
          type: string
          format: date-time
          description: When the latest version was stored.
          example: "2026-03-01T09:30:00.000Z"
        retired_at:
          type: string
          format: date-time
    SchemaFault:
      type: object
      description: One error in a schema document.
      required:
        - path
        - message
      properties:
        path:
          type: string
          description: "The path of the key, such as `columns[2].max_length`."
        message:
          type: string
    SchemaPage:
      type: object
      required:
        - schemas
      properties:
        schemas:
          type: array
          items:
            $ref: "#/components/schemas/SchemaEntry"
        next:
          type:
            - string
            - "null"
          description: The `after` of the next page, or null on the last page.
    Statistics:
      type: object
      description: The statistics of one table in one run.
      required:
        - rows
        - rejected
        - sampled_rows
        - columns
      properties:
        rows:
          type: integer
          format: int64
          minimum: 0
        rejected:
          type: integer
          format: int64
          minimum: 0
        sampled_rows:
          type: integer
          format: int64
          description: The effective size of the row sample from which `numbers`, `lengths` and `shares` are computed.
          minimum: 0
        digest:
          type:
            - string
            - "null"
          description: A 128-bit hash of the rows, which does not depend on their order or on compression.
        extra_columns:
          type:
            - array
            - "null"
          items:
            type: string
          description: The input columns that the schema lacks. A name that may come from a row is replaced by its hash.
        columns:
          type: array
          items:
            $ref: "#/components/schemas/ColumnStatistics"
    Status:
      type: string
      description: A row is rejected if it has an error. Warnings do not reject it.
      enum:
        - accepted
        - rejected
    StoredDataset:
      type: object
      description: One version of a dataset.
      required:
        - name
        - version
        - created_at
        - dataset
      properties:
        name:
          type: string
          example: orders
        version:
          type: integer
          format: int64
          example: 3
        created_at:
          type: string
          format: date-time
          example: "2026-03-01T09:30:00.000Z"
        dataset:
          type: object
          description: The document as it was sent. `as=yaml` also returns its comments.
    StoredList:
      allOf:
        - $ref: "#/components/schemas/ListEntry"
        - type: object
          required:
            - values
          properties:
            values:
              type: array
              items:
                type: string
    StoredSchema:
      type: object
      description: One version of a schema.
      required:
        - name
        - version
        - created_at
        - schema
      properties:
        name:
          type: string
          example: orders
        version:
          type: integer
          format: int64
          example: 3
        created_at:
          type: string
          format: date-time
          example: "2026-03-01T09:30:00.000Z"
        schema:
          type: object
          description: The document as it was sent. `as=yaml` also returns its comments.
    Summary:
      type: object
      description: Exact totals, regardless of which results the report lists.
      required:
        - passed
        - rows
        - accepted
        - rejected
        - warned
        - failed_gates
        - errors
        - warnings
      properties:
        passed:
          type: boolean
          description: Whether every gate passed.
        rows:
          type: integer
          format: int64
          description: The number of data rows.
          minimum: 0
        accepted:
          type: integer
          format: int64
          description: The number of rows without errors.
          minimum: 0
        rejected:
          type: integer
          format: int64
          description: The number of rows with errors.
          minimum: 0
        warned:
          type: integer
          format: int64
          description: The number of accepted rows that have warnings.
          minimum: 0
        failed_gates:
          type: array
          items:
            type: string
          description: The names of the gates that failed. A check is named `checks.NAME`.
        checks:
          type: array
          items:
            $ref: "#/components/schemas/CheckResult"
          description: The result of each check, then of each `max_failed` and `max_failed_percent`. Omitted if there are none.
        errors:
          type: array
          items:
            $ref: "#/components/schemas/Group"
          description: The error groups, in order of first appearance.
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/Group"
          description: The warning groups, in order of first appearance.
        drift:
          $ref: "#/components/schemas/Drift"
          description: The comparison with earlier runs. Present if a stored schema has `drift`.
    TableReport:
      type: object
      description: The results of one table of a load.
      required:
        - name
        - schema
        - summary
        - files
      properties:
        name:
          type: string
        schema:
          oneOf:
            - $ref: "#/components/schemas/NamedVersion"
              description: Null for an inline schema.
            - type: "null"
        summary:
          $ref: "#/components/schemas/Summary"
        truncated:
          type: boolean
          description: True if `max_results` truncated the table's results.
        files:
          type: array
          items:
            $ref: "#/components/schemas/FileReport"
          description: In natural name order. Empty for an optional table that the load omits.
    UnmatchedLines:
      type: object
      description: The lines of one file that no table takes.
      required:
        - file
        - count
        - lines
      properties:
        file:
          type: string
          description: The name of the file.
        count:
          type: integer
          format: int64
          description: The number of such lines.
          minimum: 0
        lines:
          type: array
          items:
            type: integer
            format: int64
            minimum: 0
          description: The numbers of the first 100.
    VersionEntry:
      type: object
      description: One entry in the history of a schema or a dataset.
      required:
        - version
        - created_at
      properties:
        version:
          type: integer
          format: int64
          example: 3
        created_at:
          type: string
          format: date-time
          example: "2026-03-01T09:30:00.000Z"
    VersionPage:
      type: object
      required:
        - name
        - versions
      properties:
        name:
          type: string
        versions:
          type: array
          items:
            $ref: "#/components/schemas/VersionEntry"
        next:
          type:
            - integer
            - "null"
          format: int64
          description: The `after` of the next page, or null on the last page.
  securitySchemes:
    token:
      type: http
      scheme: bearer
tags:
  - name: validation
    description: Validating rows.
  - name: schemas
    description: The registry of versioned schemas.
  - name: datasets
    description: Several tables as one load, and their registry.
  - name: runs
    description: The history of validations.
  - name: service
    description: Probes, metrics and this description.
