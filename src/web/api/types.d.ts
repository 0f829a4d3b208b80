// The parts of the API's answers that the page reads. For the type checker only: this file is not served.

type Query = Record<string, string | number | boolean | undefined>;

interface Column {
  name: string;
  type: string;
  description?: string;
  required?: boolean;
  sensitive?: boolean;
  aliases?: string[];
  [option: string]: unknown;
}

interface Schema {
  columns: Column[];
  description?: string;
  primary_key?: string[];
  [key: string]: unknown;
}

interface NamedVersion {
  name: string;
  version: number;
}

interface StoredSchema extends NamedVersion {
  created_at: string;
  schema: Schema;
}

interface SchemaEntry extends NamedVersion {
  updated_at: string;
  retired_at?: string;
}

interface Fault {
  path: string;
  message: string;
}

interface Comparison extends NamedVersion {
  breaking: boolean;
  changes: { path: string; breaking: boolean; reason: string }[];
  notes: string[];
}

interface ColumnProfile {
  name: string;
  nulls: number;
  min_length: number;
  max_length: number;
  min?: unknown;
  max?: unknown;
  near_misses: { message: string }[];
  notes: string[];
}

interface Profile {
  rows: number;
  notes: string[];
  columns: ColumnProfile[];
}

interface Input {
  format: string;
  encoding?: string;
  sheet?: string;
  delimiter?: string;
  header_line?: number;
  skipped_lines: number;
  notices: string[];
}

interface Fix {
  column?: string;
  set: Record<string, unknown>;
}

interface Cause {
  code: string;
  column?: string;
  rule?: string;
}

interface Group extends Cause {
  count: number;
  hint?: string;
  fix?: Fix;
  /** Added by the page: which of the summary's lists it came from. */
  list: "errors" | "warnings";
}

interface Finding extends Cause {
  value?: string;
  message: string;
}

interface RowResult {
  row: number;
  status: "accepted" | "rejected";
  line: number;
  key?: Record<string, string>;
  errors?: Finding[];
  warnings?: Finding[];
}

interface Summary {
  passed: boolean;
  rows: number;
  accepted: number;
  rejected: number;
  warned: number;
  failed_gates: string[];
  errors: Omit<Group, "list">[];
  warnings: Omit<Group, "list">[];
}

interface Report {
  summary: Summary;
  input: Input;
  lists?: NamedVersion[];
}

interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON(text: string): unknown;
}

declare const SwaggerUIBundle: (settings: object) => { preauthorizeApiKey(scheme: string, token: string): void };
