// Recognizes a schema's language and SQL dialect from its text.

/** @type {[language: string, pattern: RegExp][]} The first match applies. */
const LANGUAGE_PATTERNS = [
  ["talend", /^\s*</],
  ["odcs", /^\s*"?kind"?\s*:\s*["']?DataContract/m],
  ["dbt", /^(?:models|sources|seeds)\s*:/m],
  ["yaml", /^columns\s*:/m],
  ["avro", /^\s*\{.*"type"\s*:\s*"record"/s],
  ["datapackage", /^\s*\{.*"resources"\s*:\s*\[/s],
  ["json", /^\s*\{.*"columns"\s*:\s*\[/s],
  ["tableschema", /^\s*\{.*"fields"\s*:\s*\[/s],
  ["jsonschema", /^\s*\{.*"(?:\$schema|\$ref|properties)"\s*:/s],
  ["sql", /\bcreate\s+(?:\w+\s+){0,4}table\b/i],
];

/** @type {[dialect: string, pattern: RegExp][]} The first match applies. */
const DIALECT_PATTERNS = [
  ["postgres", /PostgreSQL database dump/],
  ["mysql", /(?:MySQL|MariaDB) dump|\bENGINE\s*=|\bAUTO_INCREMENT\b/i],
  ["sqlite", /^PRAGMA\b|\bPRIMARY KEY AUTOINCREMENT\b|\bWITHOUT ROWID\b/im],
  ["sqlserver", /^GO\s*$|\[dbo\]|\bDATETIME2\b|\bNVARCHAR\s*\(MAX\)/im],
  ["oracle", /\bN?VARCHAR2\b/i],
  ["snowflake", /\bTIMESTAMP_[NL]TZ\b/i],
  ["bigquery", /\s(?:INT64|FLOAT64|BIGNUMERIC)\b/],
  ["redshift", /\b(?:DISTKEY|SORTKEY|DISTSTYLE)\b/i],
  ["mysql", /\bTABLE\s+(?:IF NOT EXISTS\s+)?`/i],
];

/** @param {string} text */
export function detectLanguageOfText(text) {
  return LANGUAGE_PATTERNS.find(([, pattern]) => pattern.test(text))?.[0];
}

/** @param {string} text */
export function detectDialect(text) {
  return DIALECT_PATTERNS.find(([, pattern]) => pattern.test(text))?.[0] ?? "postgres";
}
