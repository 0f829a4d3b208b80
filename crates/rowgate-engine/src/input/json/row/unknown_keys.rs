//! Reports the keys of a row that match no column.

use rowgate_core::finding::{Finding, FindingCode, FindingTarget, Violation, quote_value, truncate_value};
use rowgate_core::schema::ExtraColumns;

use super::RowParser;
use crate::input::json::keys::{KeyTable, MAX_PENDING_KEYS};
use crate::input::{MAX_NOTICES, reject_file};

const MAX_UNKNOWN_FINDINGS: usize = 20;

impl RowParser<'_, '_> {
    /// Returns the key that contains rows, if no key of the current row matches a column. Treated as a single
    /// row, such an envelope would be accepted without validating the rows in it.
    #[inline(always)]
    pub(super) fn find_envelope_key(&self) -> Option<usize> {
        self.rows_key.filter(|_| self.matches_no_column())
    }

    /// Whether no key of the current row matches a column.
    #[inline(always)]
    pub(super) fn matches_no_column(&self) -> bool {
        self.slots[..self.block.width].iter().all(|slot| slot.attempt != self.attempt)
    }

    /// Returns the violation for a row that has only unknown keys, unless one of them gets a more specific
    /// finding.
    fn describe_unrelated_object(&self) -> Option<Violation> {
        if self.names.extra_columns.is_some() || self.rows_key.is_some() || !self.matches_no_column() {
            return None;
        }
        let keys = self.row_unknown_keys.iter().map(|&index| &self.keys.unknown[index]);
        let mut keys = keys.filter(|key| !reject_file::ERROR_COLUMNS.contains(&key.name.as_str()));
        if keys.clone().any(|key| key.name == reject_file::RAW_TEXT_KEY || !key.similar_columns.is_empty()) {
            return None;
        }
        let first_key = quote_value(&keys.next()?.name);
        let example = if self.names.has_sensitive_column {
            String::new()
        } else {
            format!(" (the first is {first_key})")
        };
        let message = format!(
            "no key of the object matches a column{example}; add its keys to `aliases`, \
             or set `extra_columns: ignore` to accept it as a row of nulls; if the rows are nested in it, \
             set `records_path`"
        );
        Some(Violation::new(FindingCode::UnknownColumn, message))
    }

    pub(super) fn report_unknown_keys(&mut self) {
        let (names, row) = (self.names, self.block.row_count());
        if let Some(violation) = self.describe_unrelated_object() {
            return self.block.reject_row(row, violation);
        }
        let is_absent = |column: usize| self.slots[column].attempt != self.attempt;
        let rows_key = self.find_envelope_key();
        // If key names are redacted, further findings would be identical to the first.
        let mut remaining_findings = if names.has_sensitive_column { 1 } else { MAX_UNKNOWN_FINDINGS };
        for &key in &self.row_unknown_keys {
            let is_envelope_key = rows_key == Some(key);
            let key = &mut self.keys.unknown[key];
            if reject_file::ERROR_COLUMNS.contains(&key.name.as_str()) {
                (key.is_reported, self.block.has_reject_keys) = (true, true);
                continue;
            }
            if key.name == reject_file::RAW_TEXT_KEY {
                let message =
                    "`errorText` contains a row that could not be parsed; replace it with the corrected row";
                let violation = Violation::new(FindingCode::MalformedRow, message);
                self.block.reject_row(row, violation);
                continue;
            }
            let misspelled_column = key.similar_columns.iter().copied().find(|&column| is_absent(column));
            let describe_key = || {
                if names.has_sensitive_column {
                    "a key".to_owned()
                } else {
                    format!("the key {}", quote_value(&key.name))
                }
            };
            if misspelled_column.is_none()
                && !is_envelope_key
                && !matches!(names.extra_columns, Some(ExtraColumns::Reject))
            {
                if names.extra_columns != Some(ExtraColumns::Keep)
                    && !key.has_notice
                    && self.notice_count < MAX_NOTICES
                {
                    // If key names are redacted, every notice has the same text.
                    if !names.has_sensitive_column || self.notice_count == 0 {
                        self.block
                            .add_notice(format!("{} matches no column and was ignored", describe_key()));
                        self.notice_count += 1;
                    }
                    self.block
                        .ignored_keys
                        .extend((!names.has_sensitive_column).then(|| truncate_value(&key.name)));
                    key.has_notice = true;
                }
                key.is_reported = true;
            } else if remaining_findings > 0 {
                remaining_findings -= 1;
                let advice = match misspelled_column {
                    _ if is_envelope_key => "to validate the rows in it, set `records_path`".into(),
                    Some(column) => {
                        format!(
                            "rename it to {}, or set `extra_columns: ignore`",
                            quote_value(names.get_name(column))
                        )
                    }
                    None => "the schema sets `extra_columns: reject`".into(),
                };
                let violation = Violation::new(
                    FindingCode::UnknownColumn,
                    format!("{} matches no column; {advice}", describe_key()),
                );
                let target = if names.has_sensitive_column {
                    FindingTarget::Row
                } else {
                    FindingTarget::UnknownKey(truncate_value(&key.name))
                };
                self.block.push_parse_error(Finding {
                    row,
                    target,
                    violation,
                    value: None,
                    is_warning: false,
                    path: None,
                });
            }
        }
        let KeyTable { unknown, pending, .. } = &mut self.keys;
        if pending.len() <= MAX_PENDING_KEYS + self.row_unknown_keys.len() {
            pending.retain(|&key| !unknown[key].is_reported || !unknown[key].similar_columns.is_empty());
        }
    }
}
