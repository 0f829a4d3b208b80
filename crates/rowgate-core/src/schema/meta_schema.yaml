# A JSON Schema fragment for each key of a schema document. A section is a part of the document or a
# type; `shared` applies to every section that has no entry for the key.
shared:
  storage: {description: The database whose binary JSON type must store the value unaltered., enum: [postgres, mysql, bigquery, snowflake]}
  max_offset_minutes: {description: The maximum offset from UTC in minutes., type: integer, minimum: 840, maximum: 1080}
  description: {description: Free text., type: &text [string, number, boolean]}
  meta: {description: "Custom metadata, or source details that an import preserves for export. Validation ignores it.", type: object}
  null_values: {description: 'The strings that are read as null. The list replaces the default, [""].', type: array, items: {type: *text}}
  json_schema: {description: A JSON Schema that the value or the row must also satisfy., type: [object, boolean]}
  severity: {description: With `warning` a row that violates a constraint is still accepted., enum: [error, warning]}
  message: {description: Replaces the message of findings., type: *text}
  max_failed: {description: "Fail the batch if more rows than this have a finding here, warnings included.", type: integer, minimum: 0}
  max_failed_percent: {description: "Fail the batch if a greater percentage of rows has a finding here, warnings included.", type: number, minimum: 0, maximum: 100}
  min: {description: The minimum value (inclusive)., type: [number, string]}
  max: {description: The maximum value (inclusive)., type: [number, string]}
  exclusive_min: {description: The minimum value (exclusive)., type: [number, string]}
  exclusive_max: {description: The maximum value (exclusive)., type: [number, string]}
  multiple_of: {description: Values must be exact multiples of this., type: [number, string]}
  decimal_mark: {description: The decimal separator. A period by default., type: string}
  group_mark: {description: The thousands separator., type: string}
  percent: {description: Read 19% as 0.19., type: boolean}
  affixes: {description: Units or currencies that may precede or follow the number., type: array, items: {type: string}}
  ignore_case: {description: "Match `enum`, `true_values` and `false_values` in any letter case.", type: boolean}
  implied_scale: {description: The number of digits after a decimal separator that the text omits., type: integer, minimum: 0, maximum: 38}
  sign: {description: Where the text of a number has its sign., enum: [leading, trailing, overpunch]}
  allow_non_finite: {description: Accept NaN and the infinities., type: boolean}
  max_length: {description: The maximum length., type: integer, minimum: 0}
  length_unit: {description: The unit of `min_length` and `max_length`. Code points by default., enum: [chars, bytes, utf16]}
  format:
    description: One format or a list. Each is `iso`, `epoch_seconds`, `epoch_millis`, `excel_serial`, or a Java or strftime pattern.
    type: [string, array]
    items: {type: string}
  timezone: {description: The IANA zone of values with no offset. UTC by default., type: string}
  precision: {description: The maximum number of fractional second digits., type: integer, minimum: 0, maximum: 9}
  offset: {description: Whether a value has an offset from UTC., enum: [optional, required, forbidden]}
  kinds:
    description: The JSON types allowed.
    type: array
    items: {enum: [object, array, string, number, integer, boolean, "null", null]}
  min_items: {description: The minimum number of items., type: integer, minimum: 0}
  max_items: {description: The maximum number of items., type: integer, minimum: 0}
schema:
  columns: {description: The columns of a row., type: array, minItems: 1, items: {$ref: "#/definitions/column"}}
  extra_columns: {description: The handling of input columns that are not in the schema., enum: [ignore, keep, reject]}
  empty_cell_is_null: {description: 'An empty CSV or worksheet cell is null, even if `null_values` lacks "".', type: boolean}
  exact_keys: {description: A JSON key matches only a name or an alias that it equals exactly., type: boolean}
  strict_json: {description: 'Reject a JSON value whose JSON type does not match the column type, such as "5" for an integer.', type: boolean}
  csv: {description: Default input options. Request parameters override them., allOf: [{$ref: "#/definitions/csv"}]}
  json: {description: Default options for JSON input. Request parameters override them., allOf: [{$ref: "#/definitions/json"}]}
  fixed_width: {description: Read text as fixed-width records. Each column needs a `width`., allOf: [{$ref: "#/definitions/fixed_width"}]}
  gates: {description: Row count thresholds that a batch must meet to pass., allOf: [{$ref: "#/definitions/gates"}]}
  drift: {description: Compare each run with earlier runs. An empty mapping selects the defaults., allOf: [{$ref: "#/definitions/drift"}]}
  primary_key: {description: Columns that are required and whose combined values are unique., type: array, minItems: 1, items: {type: *text}}
  unique:
    description: Additional unique keys, each a list of columns.
    type: array
    items: {type: array, minItems: 1, items: {type: *text}}
  rules: {description: Checks across the columns of a row., type: array, items: {$ref: "#/definitions/rule"}}
  checks: {description: "Conditions on the whole batch, such as control totals.", type: array, items: {$ref: "#/definitions/check"}}
column:
  name: {description: Matched to headers and JSON keys., type: *text}
  type: {description: The data type. It determines which other keys apply.}
  required: {description: Reject a null., type: boolean}
  default: {description: The value that replaces a null or an absent column.}
  absent_is_null: {description: 'If false, `default` fills only an absent column and `required` rejects only a null.', type: boolean}
  nullable: {description: 'Whether a JSON null is valid. If set, `required` applies only to a missing key.', type: boolean}
  aliases: {description: Other names for the column., type: array, items: {type: *text}}
  path: {description: 'A JSON Pointer to the value inside the row, such as /address/zip. Only for a top-level column.', type: string, pattern: ^/}
  enum: {description: The allowed values., type: array, minItems: 1}
  trim: {description: Remove leading and trailing whitespace from a string., type: boolean}
  width: {description: 'The number of positions in a fixed-width record, or "*" for the rest of the record.', anyOf: [{type: integer, minimum: 1}, {const: "*"}]}
  start: {description: 'The first position in a fixed-width record, counted from 1. By default, the one after the previous column.', type: integer, minimum: 1}
  sensitive: {description: Omit the values from reports and hints., type: boolean}
  unique: {description: Reject a value that an accepted row already has., type: boolean}
  nulls_collide: {description: 'In a key, a null equals another null. With `partial`, not if the whole key is null.', enum: [true, false, partial]}
  references: {description: The name of a stored list that must contain every value., type: string}
rule:
  name: {description: The name that findings report as `rule`., type: *text}
  check: {description: A SQL boolean expression. A row fails if it is false., type: *text}
check:
  name: {description: The name in `summary.checks`., type: *text}
  check: {description: A SQL boolean expression over aggregates and parameters. It fails unless it is true., type: *text}
  severity: {description: With `warning` the batch passes even if the check fails., enum: [error, warning]}
  message: {description: Replaces the message of a failed check., type: *text}
  rows: {description: The rows that the aggregates read. All by default., enum: [all, accepted]}
drift:
  window: {description: The number of runs in the baseline. 56 by default., type: integer, minimum: 5, maximum: 1000}
  sensitivity: {description: '`high` narrows the expected ranges and `low` widens them.', enum: [low, medium, high]}
  severity: {description: With `error` an anomaly fails the batch. `warning` by default., enum: [error, warning]}
  ignore_columns: {description: Columns that get no statistics and no anomalies., type: array, items: {type: *text}}
  ignore_metrics:
    description: Metrics that are not compared.
    type: array
    items:
      enum: [
        row_count, reject_share, null_share, scale, zero_share, negative_share, length, distinct_share, category_mix,
        added_column, missing_column, duplicate_input]
gates:
  max_rejected: {description: The maximum number of rejected rows., type: integer, minimum: 0}
  max_rejected_percent: {description: The maximum percentage of rejected rows., type: number, minimum: 0, maximum: 100}
  min_rows: {description: The minimum number of rows., type: integer, minimum: 0}
  max_rows: {description: The maximum number of rows., type: integer, minimum: 0}
fixed_width:
  unit: {description: The unit of positions and widths. Code points by default., enum: [chars, bytes, utf16]}
  record_length: {description: 'The length of a record. It splits a file with no line ends, and a longer line is rejected.', type: integer, minimum: 1}
csv:
  delimiter: {description: "The cell separator: one or more characters, or `tab`.", type: *text}
  quote: {description: The quote character., type: string}
  escape: {description: The character that escapes a quote or a delimiter., type: string}
  header: {description: With `false` cells match columns by position., type: [boolean, string]}
  header_rows: {description: The number of header rows., type: [integer, string]}
  skip_lines: {description: Lines to skip at the start., type: [integer, string]}
  skip_footer: {description: Non-blank records to skip at the end., type: [integer, string]}
  footer_pattern: {description: A regular expression for a whole line. Trailing lines that match are skipped. Its named groups are parameters of checks., type: string}
  preamble_pattern: {description: A regular expression for a whole line. Leading lines that match are skipped. Its named groups are parameters of checks., type: string}
  multiline: {description: With `true` a quoted cell may contain lines that look like rows. With `false` a cell never spans lines., type: [boolean, string]}
  comment: {description: Skip lines that start with this., type: *text}
  skip_empty_rows: {description: Skip blank lines and rows that contain only delimiters., type: [boolean, string]}
  encoding: {description: The text encoding. UTF-8 by default., type: *text}
  fill_merged: {description: Repeat the value of a merged worksheet cell in each cell that it covers., type: [boolean, string]}
  sheet: {description: The worksheet to read., type: *text}
json_input:
  records_path: {description: A JSON Pointer to the rows. The segment `*` selects every item of an array., type: string}
string:
  min_length: {description: The minimum length., type: integer, minimum: 0}
  pattern: {description: A regular expression for the whole value., type: string}
  format: {description: A predefined string format., enum: [email, uri, hostname, ipv4, ipv6, duration]}
  key_ignores:
    description: The differences between strings that key comparison ignores.
    type: array
    items:
      enum: [
        case, ascii_case, accents, variants, normalization, emoji, end_spaces, address_notation, 'accents:cs',
        'accents:da', 'accents:de-phonebook', 'accents:eo', 'accents:es', 'accents:et', 'accents:hr',
        'accents:hu', 'accents:is', 'accents:la', 'accents:lt', 'accents:lv', 'accents:pl', 'accents:ro',
        'accents:sk', 'accents:sl', 'accents:sv', 'accents:tr', 'accents:vi', 'accents:uca400',
        'accents:latin1-danish', 'accents:latin1-german1', 'accents:latin1-german2', 'accents:latin1-spanish',
        'accents:latin1-swedish']
decimal:
  precision: {description: The maximum total number of digits., type: integer, minimum: 1, maximum: 1000}
  scale: {description: The maximum number of digits after the decimal point., type: integer, minimum: 0, maximum: 1000}
boolean:
  true_values: {description: The strings that are read as true., type: array, items: {type: *text}}
  false_values: {description: The strings that are read as false., type: array, items: {type: *text}}
binary:
  encoding: {description: The text encoding of the bytes., enum: [base64, hex]}
  min_length: {description: The minimum number of decoded bytes., type: integer, minimum: 0}
  max_length: {description: The maximum number of decoded bytes., type: integer, minimum: 0}
geography:
  shapes:
    description: The allowed geometry types.
    type: array
    items: {enum: [Point, LineString, Polygon, MultiPoint, MultiLineString, MultiPolygon, GeometryCollection]}
  format: {description: The required notation., enum: [wkt, wkb, geojson]}
geopoint:
  format: {description: The required notation., enum: [pair, array, object]}
struct:
  fields: {description: 'The keys of the object, each specified like a column.', type: array, minItems: 1, items: {$ref: "#/definitions/column"}}
  extra_fields: {description: 'The handling of keys that match no field. The default is `extra_columns`.', enum: [ignore, keep, reject]}
map:
  values: {description: The type of each value and its options. Strings by default., allOf: [{$ref: "#/definitions/item"}]}
list:
  items: {description: The type of each item and its options. Strings by default., allOf: [{$ref: "#/definitions/item"}]}
  delimiter: {description: The item separator in text input. A comma by default., type: string}
