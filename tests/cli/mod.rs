//! Tests of the subcommands other than `serve`, and of their parity with the HTTP API.

mod datasets;
mod parity;
mod schemas;
mod validate;

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;

const SCHEMA: &str = "columns: [{name: id, type: int64}, {name: day, type: date}]\nprimary_key: [id]\n";
const ROWS: &str = "id,day\n1,2024-01-31\n2,31/01/2024\n";

/// A temporary directory with the files `schema` and `rows`. Commands run in it, with `rows` on standard input.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new(schema: &str, rows: impl AsRef<[u8]>) -> Self {
        let directory = Self(TempDir::new().unwrap());
        directory.write_file("schema", schema);
        directory.write_file("rows", rows);
        directory
    }

    fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn read_text(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }

    fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rowgate"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env_clear();
        command.stdin(File::open(self.0.path().join("rows")).unwrap());
        command
    }

    /// Asserts the exit code, and returns standard output and standard error.
    #[track_caller]
    fn run_rowgate(&self, arguments: &str, expected_code: i32) -> [String; 2] {
        let output = self.build_command(arguments).output().unwrap();
        let outputs = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(expected_code), "{arguments}: {outputs:?}");
        outputs
    }

    #[track_caller]
    fn run_validate(&self, arguments: &str, expected_code: i32) -> String {
        self.run_rowgate(&format!("validate --schema schema {arguments}"), expected_code).concat()
    }
}

#[track_caller]
fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}

#[test]
fn an_unknown_log_level_is_an_error() {
    // The address cannot be bound, so the process exits even if `level` is valid.
    let run_serve = |level| {
        TestDirectory::new("", "").run_rowgate(&format!("serve --listen none --log {level}"), 1).concat()
    };
    assert_contains(&run_serve("warning"), "--log is invalid: expected off, error, warn,");
    for level in ["WARN", "rowgate", "info,sqlx"] {
        assert_contains(&run_serve(level), "can't listen");
    }
}
