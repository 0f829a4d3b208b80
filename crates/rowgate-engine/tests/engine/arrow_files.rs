//! Arrow input. tests/system/test_arrow_input.py adds the files of other writers.

use std::io::{BufReader, Seek, Write};
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{DictionaryHandling, FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::{ArrowError, DataType as ArrowType, Field};
use rowgate_core::error::{Error, ErrorCode};
use rowgate_engine::{
    EngineRuntime, ExecutionContext, InferenceRequest, Input, Limits, ResultFilter, RuntimeOptions,
    ValidationOptions, collect_row_results, infer_schema, validate_rows,
};
use rowgate_testing::{PARTS_SCHEMA, build_batch, compile_schema, compress_gzip, validate_to_json};

const COMPRESSIONS: [Option<CompressionType>; 3] =
    [None, Some(CompressionType::LZ4_FRAME), Some(CompressionType::ZSTD)];

fn build_write_options(compression: Option<CompressionType>) -> IpcWriteOptions {
    IpcWriteOptions::default()
        .try_with_compression(compression)
        .unwrap()
        .with_dictionary_handling(DictionaryHandling::Delta)
}

pub fn write_stream(batches: &[RecordBatch], compression: Option<CompressionType>) -> Vec<u8> {
    let options = build_write_options(compression);
    let mut writer = StreamWriter::try_new_with_options(Vec::new(), &batches[0].schema(), options).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

fn write_file(batches: &[RecordBatch], compression: Option<CompressionType>) -> Vec<u8> {
    let options = build_write_options(compression);
    let mut writer = FileWriter::try_new_with_options(Vec::new(), &batches[0].schema(), options).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

fn build_parts(parts: &[Option<&str>], ids: &[Option<i32>]) -> RecordBatch {
    let parts: ArrayRef = Arc::new(parts.iter().copied().collect::<DictionaryArray<Int8Type>>());
    let ids: ArrayRef = Arc::new(Int32Array::from(ids.to_vec()));
    RecordBatch::try_from_iter_with_nullable([("Part", parts, true), ("ID", ids, true)]).unwrap()
}

/// The second batch extends the dictionary of the first.
fn build_parts_batches() -> [RecordBatch; 2] {
    [
        build_parts(&[Some("cog"), None], &[Some(1), Some(2)]),
        build_parts(&[Some("cog"), Some("crankshaft"), Some("a\0")], &[None, Some(4), Some(5)]),
    ]
}

/// Returns a batch in which the rows whose number is a multiple of 1000 are invalid.
pub fn build_large_batch(row_count: i32) -> RecordBatch {
    let parts = (1..=row_count).map(|row| match row % 2000 {
        0 => "crankshaft".to_owned(),
        _ => (row % 700).to_string(),
    });
    let ids = (1..=row_count).map(|row| (row % 2000 != 1000).then_some(row));
    let columns: [(_, ArrayRef); 2] = [
        ("id", Arc::new(Int32Array::from_iter(ids))),
        ("part", Arc::new(StringArray::from_iter_values(parts))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

/// Returns the numbers of the rejected rows.
pub fn find_rejected_rows<'a>(
    runtime_options: RuntimeOptions,
    block_bytes: usize,
    input: impl Into<Input<'a>>,
) -> Result<Vec<u64>, Error> {
    let runtime = Arc::new(EngineRuntime::new(runtime_options));
    let context = ExecutionContext::new(&runtime, Limits { block_bytes, ..Limits::default() });
    let options = ValidationOptions { result_filter: ResultFilter::Rejected, ..ValidationOptions::default() };
    let (_, results) = collect_row_results(&context, &compile_schema(PARTS_SCHEMA), &options, input)?;
    results.map(|result| Ok(result?.row)).collect()
}

pub fn open_temporary_file(bytes: &[u8]) -> Input<'static> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).and_then(|()| file.rewind()).unwrap();
    Input::from_file(file, |_| {})
}

#[test]
fn streams_and_files_are_detected_in_every_compression() {
    for compression in COMPRESSIONS {
        let [stream, file] =
            [write_stream, write_file].map(|write| write(&build_parts_batches(), compression));
        for body in [compress_gzip(&stream), compress_gzip(&file), stream, file] {
            build_batch(PARTS_SCHEMA, body)
                .assert_row_results(&["ok", "ok", "required", "too_long", "invalid_text"])
                .assert_rejected_lines(&[3, 4, 5])
                .assert_field("/input/format", "arrow");
        }
    }
}

#[test]
fn replaced_dictionary_applies_only_to_later_batches() {
    let batches = ["cog", "crankshaft", "pin"].map(|part| build_parts(&[Some(part); 20], &[Some(1); 20]));
    let stream = write_stream(&batches, None);
    assert_eq!(
        find_rejected_rows(RuntimeOptions::default(), 1, &stream[..]).unwrap(),
        Vec::from_iter(21..=40)
    );
}

#[test]
fn results_do_not_depend_on_the_source_or_the_thread_count() {
    let rows = build_large_batch(50_000);
    let batches = [rows.slice(0, 7), rows.slice(7, 0), rows.slice(7, 29_993), rows.slice(30_000, 20_000)];
    let expected = Vec::from_iter((1000..=50_000).step_by(1000));
    for (worker_count, compression) in [1, 2, 4].into_iter().zip(COMPRESSIONS) {
        let (stream, file) = (write_stream(&batches, compression), write_file(&batches, compression));
        let inputs = [
            BufReader::with_capacity(1000, &stream[..]).into(),
            (&file[..]).into(),
            open_temporary_file(&stream),
            open_temporary_file(&file),
            Input::from_record_batches(RecordBatchIterator::new(batches.clone().map(Ok), rows.schema())),
        ];
        for input in inputs {
            let options = RuntimeOptions { worker_count: Some(worker_count), ..RuntimeOptions::default() };
            assert_eq!(find_rejected_rows(options, 16 << 10, input).unwrap(), expected);
        }
    }
}

#[test]
fn stream_may_exceed_the_memory_budget_but_one_batch_may_not() {
    let create_options = || RuntimeOptions { memory_budget_bytes: 4 << 20, ..RuntimeOptions::default() };
    let stream = write_stream(&vec![build_large_batch(10_000); 60], None);
    assert!(stream.len() > 6 << 20);
    assert_eq!(find_rejected_rows(create_options(), 64 << 10, &stream[..]).unwrap().len(), 600);

    let stream = write_stream(&[build_large_batch(500_000)], Some(CompressionType::ZSTD));
    let error = find_rejected_rows(create_options(), 64 << 10, &stream[..]).unwrap_err();
    assert!(error.to_string().contains("a batch of Arrow rows"), "{error}");
}

#[test]
fn every_truncation_is_an_error() {
    for body in [write_stream, write_file].map(|write| write(&build_parts_batches(), None)) {
        for length in 8..body.len() {
            build_batch(PARTS_SCHEMA, &body[..length])
                .assert_error(ErrorCode::MalformedBody, "corrupt or truncated");
        }
    }
}

#[test]
fn string_that_is_not_utf8_rejects_only_its_row() {
    let parts: ArrayRef = Arc::new(StringArray::from(vec!["cog", "pin"]));
    let mut stream = write_stream(&[RecordBatch::try_from_iter([("part", parts)]).unwrap()], None);
    let offset = stream.windows(3).position(|bytes| bytes == b"pin").unwrap();
    stream[offset] = 0xff;
    build_batch("columns: [{name: part, type: string}]", stream).assert_row_results(&["ok", "invalid_text"]);
}

#[test]
fn second_stream_is_not_ignored() {
    let stream = write_stream(&build_parts_batches(), None);
    build_batch(PARTS_SCHEMA, stream.repeat(2)).assert_error(ErrorCode::MalformedBody, "more data follows");
}

#[test]
fn no_corrupt_byte_causes_a_panic_or_a_large_allocation() {
    let schema = compile_schema(PARTS_SCHEMA);
    let bodies = [
        write_stream(&build_parts_batches(), None),
        write_file(&build_parts_batches(), Some(CompressionType::ZSTD)),
    ];
    let runtime_options = RuntimeOptions { memory_budget_bytes: 64 << 20, ..RuntimeOptions::default() };
    let context = ExecutionContext::new(&Arc::new(EngineRuntime::new(runtime_options)), Limits::default());
    for complete in bodies {
        for (index, flipped_bits) in
            (8..complete.len()).map(|index| (index, if index % 4 == 0 { 0x02 } else { 0x7f }))
        {
            let mut body = complete.clone();
            body[index] ^= flipped_bits;
            if let Err(error) = validate_rows(&context, &schema, &ValidationOptions::default(), &body[..]) {
                assert_ne!(error.get_code(), ErrorCode::Internal, "byte {index}");
            }
        }
    }
}

#[test]
fn arrays_without_buffers_count_toward_the_limits() {
    let schema = "columns: [{name: v, type: any}]";
    let write_column =
        |array: ArrayRef| write_stream(&[RecordBatch::try_from_iter([("v", array)]).unwrap()], None);
    let runs = RunArray::try_new(&Int64Array::from(vec![1 << 40]), &Int8Array::from(vec![1])).unwrap();
    build_batch(schema, write_column(Arc::new(runs)))
        .assert_error(ErrorCode::LimitExceeded, "after decoding");

    // Both lists of each level hold the whole level below, so a row has 2^30 numbers.
    let mut lists: ArrayRef = Arc::new(Int8Array::from(vec![1, 2]));
    for _ in 0..30 {
        let item = Field::new_list_field(lists.data_type().clone(), true);
        lists = Arc::new(ListViewArray::new(item.into(), vec![0, 0].into(), vec![2, 2].into(), lists, None));
    }
    build_batch(schema, write_column(lists))
        .with_limits(|limits| limits.max_row_bytes = 10_000)
        .assert_error(ErrorCode::LimitExceeded, "max_row_bytes");
}

#[test]
fn limits_apply_to_columns_and_decompressed_bytes() {
    let stream = write_stream(&[build_large_batch(50_000)], Some(CompressionType::ZSTD));
    build_batch(PARTS_SCHEMA, &stream)
        .with_limits(|limits| limits.max_columns = 1)
        .assert_error(ErrorCode::LimitExceeded, "max_columns");
    build_batch(PARTS_SCHEMA, &stream)
        .with_limits(|limits| limits.max_body_bytes = stream.len() as u64)
        .assert_error(ErrorCode::LimitExceeded, "after decoding");
}

#[test]
fn union_value_has_the_type_of_its_member() {
    let fields = [(3, Field::new("n", ArrowType::Int64, true)), (5, Field::new("s", ArrowType::Utf8, true))];
    let members: Vec<ArrayRef> =
        vec![Arc::new(Int64Array::from(vec![Some(7), None])), Arc::new(StringArray::from(vec!["8", "x"]))];
    let fields = fields.into_iter().map(|(id, field)| (id, Arc::new(field))).collect();
    let union =
        UnionArray::try_new(fields, vec![3, 5, 3, 5].into(), Some(vec![0, 0, 1, 1].into()), members).unwrap();
    let batch = RecordBatch::try_from_iter([("id", Arc::new(union) as ArrayRef)]).unwrap();
    build_batch("columns: [{name: id, type: int8, required: true}]", write_stream(&[batch], None))
        .assert_row_results(&["ok", "ok", "required", "wrong_type"]);
}

#[test]
fn nested_bytes_are_read_in_the_form_that_their_field_expects() {
    let codes: ArrayRef = Arc::new(BinaryArray::from_iter_values(["ab", "abc"]));
    let items: ArrayRef = Arc::new(StructArray::try_from(vec![("code", codes)]).unwrap());
    let schema = "columns: [{name: item, type: struct, fields: [{name: code, type: string, max_length: 2}]}]";
    let stream = write_stream(&[RecordBatch::try_from_iter([("item", Arc::clone(&items))]).unwrap()], None);
    for body in [stream, crate::parquet_files::build_parquet_file([("item", items)])] {
        build_batch(schema, body).assert_row_results(&["ok", "too_long"]);
    }
}

#[test]
fn inferred_schema_accepts_bytes_that_are_not_text() {
    let bytes: ArrayRef = Arc::new(BinaryArray::from_iter_values([&b"cog"[..], b"\xff\0"]));
    let texts: ArrayRef = Arc::new(BinaryArray::from_iter_values(["cog", "pin"]));
    let items: ArrayRef = Arc::new(StructArray::try_from(vec![("code", Arc::clone(&bytes))]).unwrap());
    let columns = [("bytes", bytes), ("text", texts), ("item", items)];
    let stream = write_stream(&[RecordBatch::try_from_iter(columns.clone()).unwrap()], None);
    for body in [stream, crate::parquet_files::build_parquet_file(columns)] {
        let inferred =
            infer_schema(&ExecutionContext::default(), &InferenceRequest::default(), &body[..]).unwrap();
        assert_eq!(inferred.schema["columns"][0]["type"], "binary");
        assert_eq!(inferred.schema["columns"][1]["type"], "string");
        build_batch(&inferred.schema.to_string(), body).assert_row_results(&["ok", "ok"]);
    }
}

#[test]
fn failing_sensitive_value_is_not_in_the_report() {
    let ids: ArrayRef = Arc::new(Int32Array::from_iter_values((0..20).chain([987_654])));
    let batch = RecordBatch::try_from_iter([("id", Arc::clone(&ids)), ("pin", ids)]).unwrap();
    let schema =
        compile_schema("columns: [{name: id, type: int32}, {name: pin, type: int16, sensitive: true}]");
    let options = ValidationOptions { max_excerpts: 1, ..ValidationOptions::default() };
    let report = validate_to_json(&schema, &options, &write_stream(&[batch], None)[..]).unwrap();
    assert_eq!(report["summary"]["rejected"], 1);
    assert!(!report.to_string().contains("987654"), "{report}");
}

#[test]
fn errors_of_an_in_process_stream_fail_the_job() {
    let (parts, other) = (build_parts(&[None], &[Some(1)]), build_large_batch(1));
    let validate_batches = |last_batch| {
        let batches =
            RecordBatchIterator::new([Ok(parts.clone()), Ok(parts.clone()), last_batch], parts.schema());
        find_rejected_rows(RuntimeOptions::default(), 1 << 20, Input::from_record_batches(batches))
            .unwrap_err()
            .to_string()
    };
    assert!(validate_batches(Ok(other)).contains("the batch that starts at row 3"));
    assert!(
        validate_batches(Err(ArrowError::ComputeError("lost connection".into()))).contains("lost connection")
    );
}
