//! Compressed inputs, archives and unsupported file types.

use std::io::{BufReader, Cursor, Write};

use rowgate_core::error::ErrorCode;
use rowgate_core::schema::Compression;
use rowgate_engine::{Format, ValidationOptions};
use rowgate_testing::{
    PARTS_SCHEMA, build_batch, collect_row_results, compile_schema, compress_gzip, validate_to_json,
};

const ROWS: &[u8] = b"id,part\n1,cog\nx,pin\n";
const VALID_THEN_INVALID: &[&str] = &["ok", "wrong_type"];
const SKIPPABLE_FRAME: &[u8] = b"\x5a\x2a\x4d\x18\x03\0\0\0abc";

fn compress_zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

pub fn build_zip<'a>(parts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn all_zstd_frames_are_decompressed() {
    let frames = [
        SKIPPABLE_FRAME,
        &compress_zstd(&ROWS[..11]),
        SKIPPABLE_FRAME,
        &compress_zstd(b""),
        &compress_zstd(&ROWS[11..]),
        SKIPPABLE_FRAME,
    ]
    .concat();
    for body in [
        compress_zstd(ROWS),
        frames,
        compress_gzip(&compress_zstd(ROWS)),
        compress_zstd(&compress_gzip(ROWS)),
    ] {
        build_batch(PARTS_SCHEMA, &body).assert_row_results(VALID_THEN_INVALID);
        let byte_reader = BufReader::with_capacity(1, &body[..]);
        assert_eq!(
            collect_row_results(
                &validate_to_json(&compile_schema(PARTS_SCHEMA), &ValidationOptions::default(), byte_reader)
                    .unwrap()
            ),
            VALID_THEN_INVALID
        );
    }
    let long = format!("id\n{}", "1\n".repeat(100_000));
    let test_batch = build_batch(PARTS_SCHEMA, compress_zstd(long.as_bytes()))
        .with_options(|options| options.max_results = Some(0));
    test_batch.run_validation().assert_field("/summary/accepted", 100_000);
}

#[test]
fn zstd_truncated_at_any_offset_is_an_error() {
    let complete = compress_zstd(ROWS);
    for length in 4..complete.len() {
        build_batch(PARTS_SCHEMA, &complete[..length])
            .assert_error(ErrorCode::MalformedBody, "zstd data is corrupt or truncated");
    }
    for tail in [&complete[..2], &SKIPPABLE_FRAME[..9], b"3,nut\n"] {
        build_batch(PARTS_SCHEMA, [&complete, tail].concat()).assert_error(ErrorCode::MalformedBody, "zstd");
    }
}

#[test]
fn decompression_is_limited() {
    build_batch(PARTS_SCHEMA, compress_zstd(&ROWS.repeat(1000)))
        .with_limits(|limits| limits.max_body_bytes = 4000)
        .assert_error(ErrorCode::LimitExceeded, "max_body_bytes");
    // A frame that requires a window of 1 GiB.
    build_batch(PARTS_SCHEMA, b"\x28\xb5\x2f\xfd\x00\xa0\x19\0\0id\n")
        .assert_error(ErrorCode::LimitExceeded, "--long=27");
    build_batch(PARTS_SCHEMA, compress_gzip(&compress_gzip(&compress_gzip(ROWS))))
        .assert_error(ErrorCode::UnsupportedFormat, "layers of compression");
}

#[test]
fn declared_compression_and_format_must_match_the_signature() {
    let as_zstd = |body| {
        build_batch(PARTS_SCHEMA, body)
            .with_options(|options| options.read_options.compression = Some(Compression::Zstd))
    };
    as_zstd(compress_zstd(ROWS)).assert_row_results(VALID_THEN_INVALID);
    as_zstd(compress_gzip(ROWS)).assert_error(ErrorCode::MalformedBody, "says zstd, but the input is gzip");
    as_zstd(ROWS.to_vec()).assert_error(ErrorCode::MalformedBody, "the declared compression");
    build_batch(PARTS_SCHEMA, ROWS)
        .with_format(Format::Parquet)
        .assert_error(ErrorCode::UnsupportedFormat, "not a Parquet file");
    build_batch(PARTS_SCHEMA, crate::workbooks::build_simple_workbook(false, &[&["id"]]))
        .with_format(Format::Csv)
        .assert_error(ErrorCode::UnsupportedFormat, "says csv");
}

#[test]
fn unsupported_file_types_are_named_in_the_error() {
    for (body, named_header) in [
        (&b"7z\xbc\xaf\x27\x1c\0"[..], "7z"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\xef\xbb\xbf\r\n<HTML xmlns:x=\"urn:excel\"><table>", "HTML"),
        (b"<?xml version=\"1.0\"?><Workbook>", "XML"),
        (&build_zip([("_rels/.rels", ""), ("word/document.xml", "")]), "Word"),
    ] {
        build_batch(PARTS_SCHEMA, body).assert_error(ErrorCode::UnsupportedFormat, named_header);
    }
}

#[test]
fn csv_header_that_resembles_a_signature_is_accepted() {
    for name in ["PAR1", "PARENT", "BZh9", "PK", "<table_id>"] {
        build_batch("columns: [{name: id, type: int32}]", format!("{name},id\na,1\n"))
            .assert_row_results(&["ok"]);
    }
    build_batch("columns: [{name: page, type: string}]", "<html></html>\n")
        .with_read_option("header", "false")
        .assert_row_results(&["ok"]);
}

fn build_tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn compress_bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn bzip2_and_xz_are_decompressed_to_their_end() {
    let xz = include_bytes!("fixtures/parts.csv.xz").to_vec();
    for (name, body) in [("bzip2", compress_bzip2(ROWS)), ("xz", xz)] {
        build_batch(PARTS_SCHEMA, &body).assert_row_results(VALID_THEN_INVALID);
        let (schema, two_streams) = (compile_schema(PARTS_SCHEMA), body.repeat(2));
        let report = validate_to_json(
            &schema,
            &ValidationOptions::default(),
            BufReader::with_capacity(1, &two_streams[..]),
        );
        assert_eq!(collect_row_results(&report.unwrap()), VALID_THEN_INVALID.repeat(2));
        for length in 10..body.len() {
            build_batch(PARTS_SCHEMA, &body[..length]).assert_error(ErrorCode::MalformedBody, name);
        }
        build_batch(PARTS_SCHEMA, [&body[..], b"3,nut\n"].concat())
            .assert_error(ErrorCode::MalformedBody, name);
    }
}

#[test]
fn the_only_data_file_of_an_archive_is_read() {
    let text = str::from_utf8(ROWS).unwrap();
    let long_name = format!("{}/parts.csv.gz", "directory".repeat(20));
    let workbook = crate::workbooks::build_simple_workbook(false, &[&["id"], &["1"], &["x"]]);
    for body in [
        build_zip([
            ("rows/", ""),
            ("rows/parts.csv", text),
            ("__MACOSX/rows/._parts.csv", "x"),
            (".DS_Store", "x"),
        ]),
        build_zip([("part-00000.csv", text), ("_SUCCESS", ""), ("_started_41", ""), ("_committed_41", "{}")]),
        build_tar(&[("./._parts.csv", b"x"), ("./parts.csv", ROWS)]),
        compress_bzip2(&build_tar(&[(&long_name, &compress_gzip(ROWS))])),
        build_tar(&[("parts.xlsx", &workbook)]),
    ] {
        build_batch(PARTS_SCHEMA, body).assert_row_results(VALID_THEN_INVALID);
    }
    build_batch(PARTS_SCHEMA, build_zip([("README.txt", "x"), ("license.csv", text)]))
        .with_format(Format::Csv)
        .assert_row_results(VALID_THEN_INVALID)
        .assert_contains("README.txt");
}

#[test]
fn corrupt_large_and_nested_archives_are_errors() {
    let rows = "id\n".to_owned() + &"1\n".repeat(5000);
    let (zip, tar) = (build_zip([("a.csv", rows.as_str())]), build_tar(&[("a.csv", rows.as_bytes())]));
    build_batch(PARTS_SCHEMA, &zip[..zip.len() - 30])
        .assert_error(ErrorCode::MalformedBody, "corrupt or truncated");
    build_batch(PARTS_SCHEMA, &tar[..2000]).assert_error(ErrorCode::MalformedBody, "\"a.csv\" is corrupt");
    // The checksum and the size are at these offsets of the central directory's entry.
    let entry_offset = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for field_offset in [16, 25] {
        let mut body = zip.clone();
        body[entry_offset + field_offset] ^= 1;
        build_batch(PARTS_SCHEMA, body).assert_error(ErrorCode::MalformedBody, "corrupt");
    }
    build_batch(PARTS_SCHEMA, &zip)
        .with_limits(|limits| limits.max_body_bytes = 4000)
        .assert_error(ErrorCode::LimitExceeded, "max_body_bytes");
    build_batch(PARTS_SCHEMA, build_tar(&[("a.zip", &zip)]))
        .assert_error(ErrorCode::UnsupportedFormat, "itself an archive");
    build_batch(PARTS_SCHEMA, build_zip([("notes.pdf", "x")]))
        .assert_error(ErrorCode::UnsupportedFormat, "no data file");
}
