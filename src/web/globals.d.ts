// Global declarations for the type checker. This file is not served.

type Query = Record<string, string | number | boolean | undefined>;

/** The fields that assign a finding to a group of the summary. */
type GroupKey = Pick<Api.Group, "code" | "column" | "rule" | "path">;

/** The report of one file, which always has `input`. */
type SingleFileReport = Api.Report & { input: Api.Input };

interface FindingGroup extends Api.Group {
  /** The list of the summary that contains the group. */
  severity: "errors" | "warnings";
}

interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON(text: string): unknown;
}

declare const SwaggerUIBundle: (settings: object) => { preauthorizeApiKey(scheme: string, token: string): void };
