//! `rowgate validate`: its summary, its files and its exit codes.

use std::fs;
use std::process::Stdio;

use super::{ROWS, SCHEMA, TestDirectory, assert_contains};

impl TestDirectory {
    #[track_caller]
    fn assert_prints(&self, arguments: &str, expected_code: i32, expected: &str) {
        assert_contains(&self.run_validate(arguments, expected_code), expected);
    }
}

#[test]
fn the_summary_underlines_the_invalid_cell() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    directory.assert_prints("rows", 1, "rows:3: error in row 2, day: ");
    directory.assert_prints("rows", 1, "\n    | id  day\n  3 | 2   31/01/2024\n    |     ^^^^^^^^^^\n");
    directory.assert_prints("rows", 1, "fix:  in schema, column day, set format: [");
    directory.assert_prints("rows --rejected r", 1, "Wrote 1 rejected row to r\n");
    directory.assert_prints("-", 1, "hint: ");
    directory.assert_prints("rows", 1, "Not passed (max_rejected): 2 rows, 1 accepted, 1 rejected\n");
    assert_eq!(
        directory.run_validate("rows --skip-footer 1", 0).lines().last(),
        Some("Passed: 1 row, 1 accepted, 0 rejected")
    );
}

#[test]
fn user_supplied_text_is_escaped() {
    let schema = r#"{"columns": [{"name": "a\u001b[2J", "type": "int64"}]}"#;
    let text = TestDirectory::new(schema, r#"[{"a\u001b[2J": "\u009b\r\u202e"}]"#).run_validate("rows", 1);
    assert!(text.is_ascii() && !text.contains(['\u{1b}', '\r']) && text.contains(r"a\u{1b}[2J"), "{text:?}");
}

#[test]
fn a_failed_gate_withholds_the_accepted_rows() {
    for (gates, flag) in [("gates: {max_rejected: 0}", ""), ("", " --expect-rows 3")] {
        let directory = TestDirectory::new(&format!("{SCHEMA}{gates}"), ROWS);
        directory.assert_prints(&format!("rows --accepted a --rejected r{flag}"), 1, "withheld");
        assert_eq!(directory.read_text("a"), None);
        assert!(directory.read_text("r").unwrap().contains("31/01/2024"));
    }
}

#[test]
fn a_run_that_fails_changes_no_file() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    directory.write_file("old", "kept");
    directory.write_file("truncated", r#"[{"id": 1}, {"id""#);
    for (arguments, expected) in [
        ("rows --accepted ./rows", "is an input"),
        ("rows --rejected schema", "is an input"),
        #[cfg(unix)]
        ("- --accepted rows", "is an input"),
        ("rows --accepted new --rejected ./new", "the same file"),
        ("rows --accepted old --rejected missing/new", "can't write"),
        ("rows --accepted new/", "can't write"),
        ("rows --accepted .", "not a regular file"),
        ("truncated --accepted old --rejected new", "rowgate: "),
        ("missing", "can't read missing"),
        ("rows --accepted -", "not standard output"),
        ("rows --results none", "--json"),
        ("rows --as json", "add --accepted"),
        ("rows --header maybe", "true or false"),
        ("rows --list lands=old", "no list named"),
        ("rows --max-body-bytes 5", "--max-body-bytes"),
    ] {
        directory.assert_prints(arguments, 2, expected);
    }
    assert_eq!(
        ["rows", "schema", "old"].map(|name| directory.read_text(name).unwrap()),
        [ROWS, SCHEMA, "kept"]
    );
    assert_eq!(fs::read_dir(directory.0.path()).unwrap().count(), 4);
}

#[test]
fn schema_errors_name_the_flag_or_the_path() {
    TestDirectory::new("columns: [{name: a, type: string, references: b}]", ROWS).assert_prints(
        "rows",
        2,
        "--list b=FILE",
    );
    TestDirectory::new("columns: [{name: a, type: x}, {name: b, type: y}]", ROWS).assert_prints(
        "rows",
        2,
        "columns[1]",
    );
}

#[test]
fn errors_in_late_blocks_come_before_early_warnings() {
    let schema = "columns: [{name: id, type: int64, min: 1, severity: warning}, {name: note, type: string}]";
    let rows = format!("id,note\n{}x,late\n", "0,early\n".repeat(40_000));
    let text = TestDirectory::new(schema, rows).run_validate("rows", 1);
    assert!(text.starts_with("rows:40002: error in row 40001, id: "), "{text}");
    assert_contains(&text, "  40002 | x   late\n");
    assert_contains(&text, "and 39,991 more");
}

#[test]
fn a_wide_row_is_truncated_around_its_invalid_cell() {
    let join_columns = |item: &dyn Fn(usize) -> String| (0..300).map(item).collect::<Vec<_>>().join(",");
    let schema = format!("columns: [{}]", join_columns(&|n| format!("{{name: column_{n}, type: int64}}")));
    let row = join_columns(&|n| if n == 150 { "価格".to_owned() } else { n.to_string() });
    let text = TestDirectory::new(&schema, format!("{}\n{row}\n", join_columns(&|n| format!("column_{n}"))))
        .run_validate("rows", 1);
    let [names, cells, underlines] = [1, 2, 3].map(|line| text.lines().nth(line).unwrap());
    let find_screen_column = |line: &str, text: &str| line.split_once(text).unwrap().0.chars().count();
    assert!(names.starts_with("    | …  column_14") && names.ends_with('…'), "{text}");
    assert!(names.chars().count() <= 100 && underlines.ends_with(" ^^^^"), "{text}");
    assert_eq!(
        [find_screen_column(cells, "価格"), find_screen_column(underlines, "^")],
        [find_screen_column(names, "column_150"); 2]
    );
}

#[test]
fn rule_and_key_findings_underline_all_their_cells() {
    let schema = "columns: [{name: a, type: int64}, {name: b, type: string}, {name: c, type: int64}]\n\
                  unique: [[a, b]]\nrules: [{name: rising, check: a < c}]";
    let directory = TestDirectory::new(schema, "a,b,c\n1,x,2\n1,x,3\n5,y,4\n");
    directory.assert_prints("rows", 1, "  3 | 1  x  3\n    | ^  ^\n");
    directory.assert_prints("rows", 1, "  4 | 5  y  4\n    | ^     ^\n");
}

#[test]
fn a_sensitive_value_is_hidden_in_any_column() {
    let schema = "columns: [{name: name, type: string}, {name: pin, type: int64, sensitive: true}, \
                  {name: day, type: date}]";
    for row in ["Ann,9876,never", "9876,Ann,never", "Ann,9876", "\"Ann,9876,2024-01-01\nBob\",1,never"] {
        let text = TestDirectory::new(schema, format!("name,pin,day\n{row}\n")).run_validate("rows", 1);
        assert!(text.contains("error in row 1") && !text.contains("9876"), "{text}");
    }
    TestDirectory::new(schema, "name,pin,day\nAnn,9876,never\n").assert_prints(
        "rows",
        1,
        "| Ann   (hidden)  never\n",
    );
}

#[test]
fn messages_refer_to_flags_and_file_names() {
    TestDirectory::new(SCHEMA, "1,2024-01-31\n").assert_prints("rows", 1, "`--header false`");
    TestDirectory::new(SCHEMA, r#"[{"id": 1}]"#).assert_prints(
        "rows --format csv",
        1,
        "but `--format` says csv",
    );
    TestDirectory::new(SCHEMA, "a;b").assert_prints("rows", 1, "a single line\n");
    TestDirectory::new(SCHEMA, "").assert_prints("-", 2, "rowgate: stdin is empty");
    assert_contains(
        &TestDirectory::new(SCHEMA, SCHEMA).run_rowgate("validate --schema - -", 2)[1],
        "only one input",
    );
}

#[cfg(unix)]
#[test]
fn an_output_link_is_followed_unless_it_refers_to_an_input() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    let get_path = |name: &str| directory.0.path().join(name);
    directory.write_file("old", "");
    fs::hard_link(get_path("rows"), get_path("hard")).unwrap();
    std::os::unix::fs::symlink("rows", get_path("soft")).unwrap();
    std::os::unix::fs::symlink("old", get_path("latest")).unwrap();
    for arguments in ["rows --accepted hard", "rows --rejected soft", "soft --accepted rows"] {
        directory.assert_prints(arguments, 2, "is an input");
    }
    directory.assert_prints("rows --accepted old --rejected latest", 2, "the same file");
    directory.run_validate("rows --accepted latest", 1);
    assert!(get_path("latest").is_symlink());
    assert_eq!(
        ["rows", "old"].map(|name| directory.read_text(name).unwrap()),
        [ROWS, "id,day\n1,2024-01-31\n"]
    );
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    for (arguments, expected_code) in [
        ("validate --schema schema rows", 1),
        ("validate --schema schema rows --json --skip-footer 1", 0),
        ("validate --schema schema missing", 2),
        ("infer rows", 0),
        ("convert schema", 0),
        ("diff schema schema", 0),
        ("completions bash", 0),
        ("json-schema", 0),
        ("openapi", 0),
    ] {
        let create_closed_pipe = || Stdio::from(std::io::pipe().unwrap().1);
        let status = directory
            .build_command(arguments)
            .stdout(create_closed_pipe())
            .stderr(create_closed_pipe())
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(expected_code), "{arguments}");
    }
}

#[test]
fn the_output_extension_selects_the_compression() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    directory.run_validate("rows --accepted a.csv.gz --rejected r.jsonl.ZST", 1);
    let accepted = std::io::read_to_string(flate2::read::GzDecoder::new(&*directory.read_bytes("a.csv.gz")));
    assert_eq!(accepted.unwrap(), "id,day\n1,2024-01-31\n");
    let rejected = zstd::decode_all(&*directory.read_bytes("r.jsonl.ZST")).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&rejected).unwrap()["day"], "31/01/2024");
}

#[test]
fn an_unsupported_output_extension_is_an_error() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    for (name, kind) in [("a.zip", "zip"), ("a.csv.bz2", "bz2"), ("a.tar.gz", "tar"), ("a.XLS", "xls")] {
        directory.assert_prints(&format!("rows --accepted {name}"), 2, &format!("writes no .{kind} files"));
        assert_eq!(directory.read_text(name), None);
    }
}

#[test]
fn a_schema_in_another_language_suggests_convert() {
    TestDirectory::new("<schema/>", ROWS).assert_prints("rows", 2, "looks like `talend`; `rowgate convert`");
}

#[test]
fn the_accepted_file_is_not_written_when_every_row_is_rejected() {
    for (gates, flags) in [("", ""), ("", " --rejected r"), ("gates: {max_rejected: 5}", "")] {
        let directory = TestDirectory::new(&format!("{SCHEMA}{gates}"), "id,day\nx,\n");
        directory.assert_prints(&format!("rows --accepted a{flags}"), 1, "no row was accepted");
        assert_eq!(directory.read_text("a"), None);
        assert_eq!(directory.read_text("r").is_some(), !flags.is_empty());
    }
}

#[test]
fn the_extension_of_a_list_file_selects_its_format() {
    let directory =
        TestDirectory::new("columns: [{name: a, type: string, references: b}]", "a\n\"Doe, Jane\"\n");
    for name in ["people", "people.txt", "people.csv"] {
        directory.write_file(name, "Doe, Jane\nRoe, Richard\n");
    }
    directory.assert_prints("rows --list b=people", 2, "the extension .txt");
    directory.assert_prints("rows --list b=people.csv", 2, "one column");
    directory.run_validate("rows --list b=people.txt", 0);
}

#[test]
fn a_header_mismatch_exits_with_1() {
    let directory = TestDirectory::new(SCHEMA, "day\n2024-01-31\n");
    let [stdout, stderr] = directory.run_rowgate("validate --schema schema rows --accepted out.csv", 1);
    assert_eq!((&*stdout, directory.read_text("out.csv")), ("", None));
    assert_contains(&stderr, "id");
    let [stdout, _] = directory.run_rowgate("validate --schema schema rows --json", 1);
    let problem: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((problem["code"].as_str(), problem["status"].as_u64()), (Some("header_mismatch"), Some(422)));
}

#[test]
fn the_summary_lists_the_checks_with_the_values_of_those_that_fail() {
    let schema = format!("{SCHEMA}checks: [{{name: total, check: 'SUM(id) = :total', rows: accepted}}]");
    let directory = TestDirectory::new(&schema, ROWS);
    directory.assert_prints("rows --skip-footer 1 --param total=1", 0, "Checks:\n  passed   total\n");
    directory.assert_prints("rows --param total=7 --accepted a", 1, "SUM(id) = :total: left 1, right 7\n");
    assert_eq!(directory.read_text("a"), None);
    directory.assert_prints("rows --skip-footer 1", 1, "Not passed (checks.total)");
    directory.assert_prints("rows --param total", 2, "--param must be NAME=VALUE");
}
