//! Collects the notes and the lost checks of a conversion.

use crate::error::ConvertError;
use crate::language::Options;
use rowgate_core::error::{Error, SchemaError};
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::Message;

#[derive(Debug, Default)]
pub struct Diagnostics {
    notes: Vec<Message>,
    losses: Vec<SchemaError>,
}

impl Diagnostics {
    /// Records a difference between source and target that does not remove a row check.
    pub fn add_note(&mut self, note: impl Into<Message>) {
        self.notes.push(note.into());
    }

    /// Records a row check that cannot be converted. `path` locates it in the source.
    pub fn add_loss(&mut self, path: impl Into<String>, reason: impl Into<String>) {
        self.losses.push(SchemaError { path: path.into(), message: reason.into() });
    }

    /// Records a check that cannot be converted. One that only warns rejects no row, so it is a note.
    pub fn add_loss_or_note(&mut self, is_warning_only: bool, path: &str, reason: impl Into<String>) {
        if is_warning_only {
            self.add_note(format!("{path} only warns, and is not converted: {}", reason.into()));
        } else {
            self.add_loss(path, reason);
        }
    }

    pub fn append(&mut self, other: Self) {
        self.append_under_path("", other);
    }

    /// Appends `other`, whose paths are relative to `path_prefix`.
    pub fn append_under_path(&mut self, path_prefix: &str, other: Self) {
        self.notes.extend(other.notes);
        for loss in other.losses {
            self.add_loss(format!("{path_prefix}{}", loss.path), loss.message);
        }
    }

    /// Like [`Self::append_under_path`], and starts each note with `table_name`.
    pub fn append_table(&mut self, table_name: &str, path_prefix: &str, mut other: Self) {
        for note in &mut other.notes {
            *note = message!("table ", quote_value(table_name), ": ", &*note);
        }
        self.append_under_path(path_prefix, other);
    }

    /// Returns the losses as notes, followed by the other notes. Fails on a loss unless `options.allow_lossy`.
    pub fn into_result(self, options: &Options) -> Result<Vec<Message>, Error> {
        if !self.losses.is_empty() && !options.allow_lossy {
            return Err(ConvertError::LossyConversion { losses: self.losses }.into());
        }
        let losses =
            self.losses.iter().map(|loss| format!("not carried over: {}: {}", loss.path, loss.message));
        Ok(losses.map(Message::from).chain(self.notes).collect())
    }
}
