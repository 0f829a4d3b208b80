import assert from "node:assert/strict";
import { test } from "node:test";
import { buildMappingFixes, findExistingMatches, suggestMatches } from "../../../src/web/mapping/suggestions.js";

/** Each specification is `name` or `name:type`. */
function createColumns(...specifications) {
  return specifications.map((text) => text.split(":")).map(([name, type = "string"]) => ({ name, type }));
}

test("existing matches ignore case and separators, and include aliases", () => {
  const columns = [...createColumns("order_id", "city"), { name: "sku", aliases: ["article"] }];
  const matches = findExistingMatches(columns, createColumns("Order ID", "ARTICLE", "town"));
  assert.deepEqual(Object.fromEntries(matches), { order_id: "Order ID", sku: "ARTICLE" });
});

test("typos, abbreviations and reordered words are suggested", () => {
  const suggestions = suggestMatches(
    createColumns("quantity", "customer_name", "email", "order_date", "address", "address_2"),
    createColumns("Adress 2", "DateOfOrder", "E-Mail", "Cust. name", "Qty", "Adress"),
  );
  assert.deepEqual(Object.fromEntries(suggestions), {
    quantity: "Qty",
    customer_name: "Cust. name",
    email: "E-Mail",
    order_date: "DateOfOrder",
    address: "Adress",
    address_2: "Adress 2",
  });
});

test("unrelated names are suggested only as the last columns of a type other than text", () => {
  const suggestions = suggestMatches(
    createColumns("city", "shipped:date", "customer_id:int64", "weight:decimal"),
    createColumns("Remark", "Versand:date", "order_id:int64"),
  );
  assert.deepEqual(Object.fromEntries(suggestions), { shipped: "Versand" });
});

test("a match is appended to the aliases, and extra columns are ignored only if they would be refused", () => {
  const columns = [{ name: "sku", aliases: ["article"] }];
  const fileColumns = createColumns("Item", "Remark");
  const mapping = new Map([["sku", "Item"]]);
  const aliasFix = { column: "sku", set: { aliases: ["article", "Item"] } };
  const withAbsentColumn = [...columns, { name: "city" }];
  assert.deepEqual(buildMappingFixes({ columns }, fileColumns, mapping), [aliasFix]);
  assert.deepEqual(buildMappingFixes({ columns: withAbsentColumn, extra_columns: "keep" }, fileColumns, mapping), [
    aliasFix,
  ]);
  assert.deepEqual(buildMappingFixes({ columns: withAbsentColumn }, fileColumns, mapping), [
    aliasFix,
    { set: { extra_columns: "ignore" } },
  ]);
});
