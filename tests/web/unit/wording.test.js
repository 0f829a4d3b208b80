import assert from "node:assert/strict";
import { test } from "node:test";
import { detectDialect, detectLanguageOfText } from "../../../src/web/schemas/detection.js";
import { findSuggestedOptions, rewordMessage } from "../../../src/web/ui/wording.js";

for (const [message, expected] of [
  ["if the file has no header, set `header=false`", "if the file has no header, set “Header row: No”"],
  ['schema "x" was retired at noon; POST /v1/schemas/x/restore restores it', 'schema "x" was retired at noon'],
  ['no schema is named "x"; GET /v1/schemas lists them', 'no schema is named "x"'],
  ["the body is empty; `curl -d` strips line ends, so send a file", "the file is empty"],
  ['"x" already exists at version 1, which If-None-Match excludes', '"x" already exists at version 1'],
  ['expected an integer, got "the body `header=false`"', 'expected an integer, got "the body `header=false`"'],
]) {
  test(`rewordMessage: ${message}`, () => assert.equal(rewordMessage(message), expected));
}

test("suggested options are distinct, and never come from a quoted value", () => {
  const messages = ["set `encoding`", "such as `encoding=windows-1252`", 'got "`header=false`"', "`as=csv`, `sheet=`"];
  assert.deepEqual(findSuggestedOptions(messages), [
    ["encoding", "windows-1252"],
    ["sheet", ""],
  ]);
});

for (const [text, expected] of [
  ['<?xml version="1.0"?><schema/>', "talend"],
  ["-- dump\nCREATE UNLOGGED TABLE a (x int);", "sql"],
  ["# create table\ncolumns: []", "yaml"],
  ['{"type": "record", "fields": []}', "avro"],
  ['{"fields": [{"name": "a"}]}', "tableschema"],
  ['{"type": "object", "properties": {}}', "jsonschema"],
  ["a,b\n1,2", undefined],
]) {
  test(`the language of ${JSON.stringify(text)}`, () => assert.equal(detectLanguageOfText(text), expected));
}

test("the SQL dialect is detected, and defaults to PostgreSQL", () => {
  const scripts = ["CREATE TABLE `a` (x int)", "CREATE TABLE [dbo].[a] (x int)", "CREATE TABLE a (x int)"];
  assert.deepEqual(scripts.map(detectDialect), ["mysql", "sqlserver", "postgres"]);
});
