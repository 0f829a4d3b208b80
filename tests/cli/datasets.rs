//! `rowgate validate` with several files, and with `--dataset`.

use super::{ROWS, SCHEMA, TestDirectory, assert_contains};

fn create_feed() -> TestDirectory {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    std::fs::create_dir(directory.0.path().join("feed")).unwrap();
    let dataset = "
tables:
  - {name: visits, schema: visits, foreign_keys: [{columns: [day_id], references: {table: days}}]}
  - {name: days, schema: ../schema}";
    directory.write_file("feed/dataset.yaml", dataset);
    directory.write_file("feed/visits.yaml", "columns: [{name: day_id, type: int64}]");
    directory.write_file("feed/days.csv", ROWS);
    directory.write_file("feed/visits.csv", "day_id\n1\n2\n");
    directory.write_file("feed/.DS_Store", "x");
    directory
}

#[test]
fn a_directory_is_validated_against_a_dataset() {
    let directory = create_feed();
    let command = "validate --dataset feed/dataset.yaml";
    // The second run must not read the outputs of the first.
    for _ in 0..2 {
        let output = directory
            .run_rowgate(&format!("{command} feed --accepted feed/ok --rejected bad.xlsx"), 1)
            .concat();
        assert_contains(&output, "visits.csv:3: error in row 2, day_id");
        assert_contains(&output, "because of days.csv, line 3");
        assert_contains(&output, "4 rows, 2 accepted, 2 rejected");
    }
    assert_eq!(directory.read_text("feed/ok/visits.csv").unwrap(), "day_id\n1\n");
    directory.run_rowgate(&format!("{command} feed/ok/visits.csv feed/ok/days.csv"), 0);

    let [json, _] = directory.run_rowgate(&format!("{command} bad.xlsx --json"), 1);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["summary"]["rejected"], 2);
    assert_contains(&directory.run_rowgate(&format!("{command} feed/days.csv"), 1).concat(), "\"visits\"");
    assert_contains(
        &directory.run_rowgate(&format!("{command} feed --accepted a.csv"), 2).concat(),
        "a directory",
    );
}

#[test]
fn several_files_are_one_batch() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    directory.write_file("rows2", "day,id\n2024-02-01,1\n2024-02-02,3\n");
    let output = directory.run_validate("rows2 rows --accepted ok.csv", 1);
    assert_contains(&output, "rows2:2: error in row 1, id");
    assert_contains(&output, "which row 1 of rows has");
    assert_eq!(directory.read_text("ok.csv").unwrap(), "id,day\n1,2024-01-31\n3,2024-02-02\n");
}
