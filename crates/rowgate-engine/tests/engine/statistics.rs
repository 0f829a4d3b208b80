//! The statistics that the validation pass gathers for drift detection.

use rowgate_engine::{ExecutionContext, Statistics, ValidationOptions, validate_rows};
use rowgate_testing::{compile_schema, compress_gzip};
use serde_json::json;

const SCHEMA: &str = "
columns:
  - {name: id, type: int64}
  - {name: amount, type: decimal, null_values: ['', NA]}
  - {name: size, type: int8, enum: [1, 2, 3]}
  - {name: gift, type: boolean}
  - {name: note, type: string}
  - {name: pin, type: int32, sensitive: true}
  - {name: unused, type: date}
drift: {}";

fn collect_statistics(body: impl AsRef<[u8]>) -> Statistics {
    let options = ValidationOptions { collects_statistics: true, ..ValidationOptions::default() };
    let report =
        validate_rows(&ExecutionContext::default(), &compile_schema(SCHEMA), &options, body.as_ref());
    report.unwrap().monitored_table.unwrap().statistics
}

/// The notes have every length from 3 to 62 bytes, which covers each path of the cell hash.
fn build_csv(rows: impl Iterator<Item = usize>) -> String {
    rows.fold("id,amount,size,gift,note,pin\n".to_owned(), |text, row| {
        let amount = ["NA", "", "-10.50", "1000"][row % 4];
        let note = format!("{:03}{}", row % 600, "x".repeat(row % 60));
        text + &format!("{row},{amount},0{},{},{note},{row}\n", 1 + row % 2, row % 5 == 0)
    })
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, relative_tolerance: f64) {
    assert!((actual / expected - 1.0).abs() <= relative_tolerance, "expected about {expected}, got {actual}");
}

#[test]
fn counts_are_exact_and_estimates_are_close_at_every_size() {
    for row_count in [240, 3000, 120_000] {
        let statistics = collect_statistics(build_csv(0..row_count));
        let [id, amount, size, gift, note, pin, unused] = &statistics.columns[..] else {
            panic!("{statistics:?}")
        };
        let count = row_count as u64;
        assert_eq!(
            (statistics.rows, amount.nulls, amount.values, amount.distinct),
            (count, count / 2, count / 2, Some(2))
        );
        assert_near(id.distinct.unwrap() as f64, count as f64, 0.05);
        assert_near(note.distinct.unwrap() as f64, count.min(600) as f64, 0.04);
        assert_near(id.numbers.as_ref().unwrap().quantiles[2], count as f64 / 2.0, 0.03);
        assert_near(amount.numbers.as_ref().unwrap().quantiles[0], -10.5, 0.02);
        assert_near(amount.numbers.as_ref().unwrap().scale, 10_500f64.sqrt(), 0.15);
        assert_near(note.lengths.as_ref().unwrap().quantiles[2], 32.0, 0.1);
        assert_near(size.shares.as_ref().unwrap()["2"], 0.5, 0.06);
        assert_near(gift.shares.as_ref().unwrap()["true"], 0.2, 0.12);
        assert_eq!(json!(pin), json!({"name": "pin", "values": count, "nulls": 0, "absent": 0}));
        assert_eq!((unused.absent, unused.nulls), (count, count));
    }
}

#[test]
fn a_run_under_20_rows_has_only_counts() {
    let statistics = json!(collect_statistics(build_csv(0..19)));
    assert_eq!(statistics["columns"][0], json!({"name": "id", "values": 19, "nulls": 0, "absent": 0}));
    assert_eq!(statistics.get("digest"), None);
}

#[test]
fn the_digest_depends_only_on_the_multiset_of_rows() {
    let compute_digest = |body: &[u8]| collect_statistics(body).digest.unwrap();
    let csv = build_csv(0..20_000);
    let digest = compute_digest(csv.as_bytes());
    assert_eq!(compute_digest(&compress_gzip(csv.as_bytes())), digest);
    assert_eq!(compute_digest(build_csv((0..20_000).rev()).replace('\n', "\r\n").as_bytes()), digest);
    let swapped_between_rows = csv.replacen(",true,", ",swap,", 1).replacen(",false,", ",true,", 1);
    for other in [
        build_csv((0..20_000).chain([7, 7])),
        swapped_between_rows.replace(",swap,", ",false,"),
        csv.replacen("020xxxxxxxxxxxxxxxxxxxx,", "020xxxxxxxxxxxxxxxxxxxy,", 1),
        csv.replacen("059xxxxxxxxxxxxxxxxxxxxxxxxx", "059xxxxxxxxxxxxxxxxxxxxxxxxy", 1),
    ] {
        assert_ne!(compute_digest(other.as_bytes()), digest);
    }
}
