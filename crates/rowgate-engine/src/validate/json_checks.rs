//! Validates what only a JSON value can show: `nullable`, which tells a missing key from a null, and `json_schema`.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::finding::{
    Finding, FindingCode, FindingPath, FindingTarget, Violation, ViolationKind, push_pointer_segment,
};
use rowgate_core::json_schema::{JsonSchema, JsonViolation, MAX_ERROR_BYTES};
use rowgate_core::schema::{Column, MemberKey, Schema, estimate_parsed_bytes};
use rowgate_core::types::{DataType, OutputKind, Value};
use serde_json::{Map, Value as Json};

use super::block::ValidatedBlock;
use super::cell_access::get_column_cell;
use super::messages::build_cell_finding;
use crate::context::{ExecutionContext, FINDING_WORK_UNITS, Reservation, WorkMeter};
use crate::input::{Block, ChunkParser, reject_file};

/// The number of findings that these checks report for one column of a row, and for the row itself.
const MAX_FINDINGS: usize = 100;
const PARSE_WORK_UNITS_PER_BYTE: usize = 16;

/// Appends the findings of `nullable` and `json_schema` at any depth, and of the row's `json_schema`.
pub fn validate_json_checks(
    context: &ExecutionContext,
    schema: &Schema,
    parser: &ChunkParser,
    block: &mut ValidatedBlock<'_>,
) {
    let ValidatedBlock { block, findings, .. } = block;
    let mut needs = Vec::new();
    for column in &schema.columns {
        collect_needs(column, &mut needs);
    }
    let mut checker = Checker {
        schema,
        needs,
        is_typed: block.has_typed_cells,
        meter: WorkMeter::new(context),
        reservation: context.create_memory_reservation("a value under `json_schema`"),
        findings: Vec::new(),
        max_findings: 0,
        row: 0,
        column_index: 0,
        pointer: String::new(),
    };
    for (column_index, column) in schema.columns.iter().enumerate() {
        let need = checker.needs[column.id];
        if need == Need::Never || (need == Need::OnNull && checker.is_typed) {
            continue;
        }
        for row in 0..block.row_count() {
            let cell = get_column_cell(block, row, parser.column_positions[column_index]);
            if checker.needs_visit(column, cell) {
                checker.start_value(row, column_index);
                checker.check_value(column, cell);
            }
        }
    }
    if let Some(json_schema) = &schema.json_schema {
        for row in 0..block.row_count() {
            checker.check_row(json_schema, parser, block, row);
        }
    }
    if !checker.findings.is_empty() {
        append_new_findings(findings, checker.findings);
    }
}

/// Appends `added` to `findings`, except those that repeat the code and the location of an earlier error.
fn append_new_findings(findings: &mut Vec<Finding>, added: Vec<Finding>) {
    let get_key = |finding: &Finding| {
        let pointer = finding.path.as_ref().map(|path| path.pointer.clone());
        (finding.row, finding.target.clone(), finding.violation.code, pointer)
    };
    let errors: foldhash::HashSet<_> =
        findings.iter().filter(|finding| !finding.is_warning).map(get_key).collect();
    findings.extend(added.into_iter().filter(|finding| !errors.contains(&get_key(finding))));
}

/// Which values of a column can fail a check of the column or of its members.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Never,
    /// Only those that are or contain a JSON null.
    OnNull,
    Always,
}

/// Appends the need of `column` and of its members, in the order of their `id`, and returns the first.
fn collect_needs(column: &Column, needs: &mut Vec<Need>) -> Need {
    needs.push(Need::Never);
    let own_need = match column.nullable {
        _ if column.json_schema.is_some() || column.requires_key => Need::Always,
        Some(false) if !column.rejects_null() => Need::OnNull,
        _ => Need::Never,
    };
    let need = column.members().iter().map(|member| collect_needs(member, needs)).fold(own_need, Need::max);
    needs[column.id] = need;
    need
}

struct Checker<'a> {
    schema: &'a Schema,
    /// By column `id`.
    needs: Vec<Need>,
    /// Whether the input is a typed format, in which a null may stand for a missing key.
    is_typed: bool,
    meter: WorkMeter,
    reservation: Reservation,
    findings: Vec<Finding>,
    /// The length of `findings` at which the current value is not checked further.
    max_findings: usize,
    row: usize,
    /// The index of the top-level column.
    column_index: usize,
    /// The pointer of the current value.
    pointer: String,
}

impl Checker<'_> {
    #[inline]
    fn needs_visit(&self, column: &Column, cell: Cell<'_>) -> bool {
        match self.needs[column.id] {
            Need::Never => false,
            Need::OnNull => {
                cell.kind == CellKind::Missing || (column.nested.is_some() && cell.text.contains("null"))
            }
            Need::Always => !matches!(cell.kind, CellKind::Skipped | CellKind::InvalidText | CellKind::Error),
        }
    }

    fn start_value(&mut self, row: usize, column_index: usize) {
        let column = &self.schema.columns[column_index];
        (self.row, self.column_index, self.max_findings) =
            (row, column_index, self.findings.len() + MAX_FINDINGS);
        self.pointer.clone_from(&column.pointer);
        if self.pointer.is_empty() {
            push_pointer_segment(&mut self.pointer, &column.name);
        }
    }

    fn check_value(&mut self, column: &Column, cell: Cell<'_>) {
        if self.findings.len() >= self.max_findings || !self.meter.try_add_work(32 + cell.text.len()) {
            return;
        }
        let is_json_null = cell.kind == CellKind::Missing && !self.is_typed;
        if cell.kind == CellKind::Absent && column.requires_key {
            self.add_cell_finding(
                column,
                cell,
                FindingCode::Required,
                "the key is required, although it may be null",
            );
        } else if is_json_null && column.nullable == Some(false) && !column.rejects_null() {
            self.add_cell_finding(
                column,
                cell,
                FindingCode::WrongType,
                "expected a value or no key, got null",
            );
        } else if let Some(json_schema) = &column.json_schema
            && !(is_json_null && (column.rejects_null() || column.rejects_null_item()))
        {
            match self.convert_cell(column, cell) {
                Ok(Some(value)) => {
                    for found in self.evaluate(json_schema, &value) {
                        self.add_json_finding(column, cell, &found.segments, found.violation, found.value);
                    }
                }
                Ok(None) => {}
                Err(message) => self.add_cell_finding(column, cell, FindingCode::WrongType, message),
            }
        }
        let has_member_checks = column.members().iter().any(|member| self.needs[member.id] != Need::Never);
        let Some(cell) = column.normalize_cell(cell).filter(|_| has_member_checks) else { return };
        column.visit_members(cell, |key, member, cell| {
            if self.needs_visit(member, cell) {
                let length = self.pointer.len();
                match (key, &column.data_type) {
                    (MemberKey::Key(key), _) => {
                        push_pointer_segment(&mut self.pointer, if column.sensitive { "*" } else { key })
                    }
                    (_, DataType::Struct(_)) => push_pointer_segment(&mut self.pointer, &member.name),
                    (MemberKey::Index(index), _) => {
                        push_pointer_segment(&mut self.pointer, &index.to_string())
                    }
                }
                self.check_value(member, cell);
                self.pointer.truncate(length);
            }
        });
    }

    fn check_row(&mut self, json_schema: &JsonSchema, parser: &ChunkParser, block: &Block<'_>, row: usize) {
        if block.get_cell(row, 0).kind == CellKind::Skipped {
            return;
        }
        (self.row, self.max_findings) = (row, self.findings.len() + MAX_FINDINGS);
        let mut value = if parser.json_names().is_some() {
            match self.parse_json(&block.text[block.row_range(row)]) {
                Ok(Some(value)) => value,
                Ok(None) => return,
                Err(message) => return self.add_row_finding(Violation::new(FindingCode::WrongType, message)),
            }
        } else {
            self.build_row_object(parser, block, row).into()
        };
        if let Json::Object(members) = &mut value {
            for name in reject_file::ERROR_COLUMNS {
                if self.schema.names.find_exact_match(name).is_none() {
                    members.shift_remove(name);
                }
            }
        }
        for JsonViolation { segments, mut violation, value } in self.evaluate(json_schema, &value) {
            let column_index = segments.first().and_then(|key| self.schema.names.find_key(key));
            if let Some(column_index) = column_index.filter(|&index| index < self.schema.columns.len()) {
                self.start_value(row, column_index);
                let column = &self.schema.columns[column_index];
                self.add_json_finding(column, Cell::ABSENT, &segments[1..], violation, value);
                // The column's `severity` does not apply to an assertion of the row.
                self.findings.last_mut().into_iter().for_each(|finding| finding.is_warning = false);
                continue;
            }
            if self.schema.names.has_sensitive_column {
                "the row is not valid under `json_schema`".clone_into(&mut violation.message);
            } else if violation.code != FindingCode::Required && !segments.is_empty() {
                let mut pointer = String::new();
                segments.iter().for_each(|segment| push_pointer_segment(&mut pointer, segment));
                violation.message = format!("at {pointer:?}: {}", violation.message);
            }
            self.add_row_finding(violation);
        }
    }

    /// Returns the object that a row of a table stands for.
    fn build_row_object(&mut self, parser: &ChunkParser, block: &Block<'_>, row: usize) -> Map<String, Json> {
        let mut members = Map::new();
        for (column, &position) in self.schema.columns.iter().zip(&parser.column_positions) {
            let cell = get_column_cell(block, row, position);
            let value = self.convert_cell(column, cell).unwrap_or_default();
            let value = value.or_else(|| column.normalize_cell(cell).map(|cell| cell.text.into()));
            members.extend(value.map(|value| (column.name.clone(), value)));
        }
        for (position, name) in parser.header().into_iter().flat_map(|header| header.iter_extra_columns()) {
            let text = block.get_cell(row, position).text;
            if !text.is_empty() {
                members.entry(name).or_insert_with(|| text.into());
            }
        }
        members
    }

    /// Returns the JSON value of `cell`: its own if it has the column's JSON type, or else its canonical form.
    /// Returns `None` if it stands for a missing key, or if it does not have the column's type.
    fn convert_cell(&mut self, column: &Column, cell: Cell<'_>) -> Result<Option<Json>, &'static str> {
        let is_untyped = matches!(column.data_type, DataType::Any | DataType::Json);
        let has_json_type = column.value_type.accepts_json_kind(cell.kind);
        match (cell.kind, column.normalize_cell(cell)) {
            (CellKind::Missing, _) if !self.is_typed => Ok(Some(Json::Null)),
            (CellKind::Absent, _) => Ok(None),
            (CellKind::JsonString, _) if has_json_type && !self.is_typed => Ok(Some(cell.text.into())),
            (_, None) => Ok(column.requires_key.then_some(Json::Null)),
            (
                CellKind::Number | CellKind::Bool | CellKind::JsonContainer | CellKind::NonFinite,
                Some(cell),
            ) if has_json_type => self.parse_json(cell.text),
            // Text that is JSON has that type, as under `kinds`.
            (CellKind::Text, Some(cell)) if is_untyped => {
                Ok(self.parse_json(cell.text).unwrap_or_else(|_| Some(cell.text.into())))
            }
            (CellKind::Text, Some(cell))
                if column.nested.is_some()
                    && let Ok(value @ Some(Json::Array(_) | Json::Object(_))) =
                        self.parse_json(cell.text) =>
            {
                Ok(value)
            }
            (_, Some(_)) if matches!(column.parse_value(cell), Value::Invalid) => Ok(None),
            (_, Some(cell)) => {
                let mut canonical = Vec::new();
                let kind = column.write_normalized(cell, &mut canonical);
                let text = String::from_utf8_lossy(&canonical);
                match kind {
                    OutputKind::Null => Ok(None),
                    OutputKind::Text => Ok(Some(text.into())),
                    OutputKind::Unquoted | OutputKind::Json => self.parse_json(&text),
                }
            }
        }
    }

    /// Returns `None` if the request is interrupted.
    fn parse_json(&mut self, text: &str) -> Result<Option<Json>, &'static str> {
        if !self.meter.try_add_work(PARSE_WORK_UNITS_PER_BYTE * text.len())
            || !self.try_reserve(2 * estimate_parsed_bytes(text.as_bytes()))
        {
            return Ok(None);
        }
        let mut value = serde_json::from_str(text)
            .map_err(|_| "`json_schema` needs standard JSON, without NaN, Infinity or lone surrogates")?;
        if self.is_typed {
            remove_null_members(&mut value);
        }
        Ok(Some(value))
    }

    /// Interrupts the request if `byte_count` bytes are not available.
    fn try_reserve(&mut self, byte_count: usize) -> bool {
        let result = self.reservation.try_grow_to(byte_count);
        result.map_err(|error| self.reservation.context().interrupt(error)).is_ok()
    }

    fn evaluate(&mut self, json_schema: &JsonSchema, value: &Json) -> Vec<JsonViolation> {
        if json_schema.is_valid(value, &|work_units| self.meter.try_add_work(work_units)) {
            return Vec::new();
        }
        let parsed_bytes = self.reservation.size();
        let error_bytes = MAX_ERROR_BYTES.min((64 << 10) + 16 * parsed_bytes);
        if !self.try_reserve(parsed_bytes + error_bytes) {
            return Vec::new();
        }
        let max_count = self.max_findings.saturating_sub(self.findings.len());
        let result =
            json_schema.find_violations(value, max_count, &|work_units| self.meter.try_add_work(work_units));
        self.reservation.shrink(error_bytes);
        result.unwrap_or_default()
    }

    fn add_cell_finding(&mut self, column: &Column, cell: Cell<'_>, code: FindingCode, message: &str) {
        self.add_json_finding(column, cell, &[], Violation::new(code, message), None);
    }

    /// Adds a finding about the value at `segments` below the current one.
    fn add_json_finding(
        &mut self,
        column: &Column,
        cell: Cell<'_>,
        segments: &[String],
        violation: Violation,
        value: Option<String>,
    ) {
        let mut pointer = self.pointer.clone();
        // A key of a sensitive value may be data.
        let segments = if column.sensitive { &[] } else { segments };
        segments.iter().for_each(|segment| push_pointer_segment(&mut pointer, segment));
        let has_path = !segments.is_empty() || !column.pointer.is_empty();
        let finding = build_cell_finding(
            column,
            self.column_index,
            self.row,
            cell,
            ViolationKind::Constraint,
            violation,
        );
        self.findings.push(Finding {
            value: value.filter(|_| !column.sensitive),
            path: has_path.then(|| Box::new(FindingPath { pointer, field_id: column.id, cell: None })),
            ..finding
        });
        _ = self.meter.try_add_work(FINDING_WORK_UNITS);
    }

    fn add_row_finding(&mut self, violation: Violation) {
        let (row, target) = (self.row, FindingTarget::Row);
        self.findings.push(Finding { row, target, violation, value: None, is_warning: false, path: None });
    }
}

/// A typed format has every field of a struct, so a null there stands for a missing key.
fn remove_null_members(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(remove_null_members),
        Json::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(remove_null_members);
        }
        _ => {}
    }
}
