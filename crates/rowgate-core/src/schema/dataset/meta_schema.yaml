# A JSON Schema fragment for each key of a dataset document, by section.
dataset:
  tables: {description: The tables of one load., type: array, minItems: 1, items: {$ref: "#/definitions/table"}}
  checks: {description: "Checks on aggregates of the tables, such as `SUM(orders.amount)`.", type: array, items: {$ref: "#/definitions/check"}}
  ignore_files: {description: Glob patterns of the files and sheets to skip if no table takes them., type: [string, array], items: {type: string}}
  description: &description {description: Free text., type: &text [string, number, boolean]}
  meta: &meta {description: "Custom metadata, or source details that an import preserves for export. Validation ignores it.", type: object}
table:
  name: {description: The name in reports and of output files., type: *text}
  schema:
    description: "A stored schema's name, `name@version`, or an inline schema. On the command line, a path relative to the dataset."
    anyOf: [{type: string}, {$ref: "#/definitions/schema"}]
  files: {description: Glob patterns of the table's files or sheets. By default those named after the table., type: [string, array], items: {type: string}}
  required: {description: With `false` a load may omit the table., type: boolean}
  record_pattern: {description: A regular expression for the start of the table's lines in a shared file., type: *text}
  foreign_keys: {description: Columns whose values must be in a parent table or a list., type: array, items: {$ref: "#/definitions/foreign_key"}}
  description: *description
  meta: *meta
foreign_key:
  columns: {description: The columns of this table., type: array, minItems: 1, items: {type: *text}}
  references: {description: The parent., allOf: [{$ref: "#/definitions/references"}]}
  list: {description: The same as `references.list`., type: *text}
  key_ignores: {description: "The differences that are ignored between `string` columns, as in a column's `key_ignores`.", type: array, items: {type: string}}
  reject_parent: {description: "A rejected row also rejects its parent, and so its siblings.", type: boolean}
  severity: {description: With `warning` a row without a parent is still accepted., enum: [error, warning]}
  name: {description: The name of the constraint in an export., type: *text}
  description: *description
  meta: *meta
references:
  table: {description: The parent table., type: *text}
  columns: {description: The columns of the parent table. By default its primary key., type: array, minItems: 1, items: {type: *text}}
  list: {description: The name of a stored list of the parents that were loaded earlier., type: *text}
