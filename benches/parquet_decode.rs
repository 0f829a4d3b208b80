//! Decodes a Parquet file into Arrow arrays on all cores, without validation: the floor for the Parquet benchmark.
//! Run it with `cargo bench --bench parquet_decode -- FILE.parquet`.

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::sync::Mutex;
use std::thread;

use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ProjectionMask};

const BATCH_ROWS: usize = 8192;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type DecodeResult<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> DecodeResult<()> {
    // Cargo appends `--bench`, and `cargo bench` without arguments passes no file.
    let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with("--")) else {
        eprintln!("skipped: give the path of a Parquet file");
        return Ok(());
    };
    // Views are the library's fastest form of strings.
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    let metadata = ArrowReaderMetadata::load(&File::open(&path)?, options)?;
    let groups = metadata.metadata().row_groups();
    let mut chunks: Vec<(usize, usize)> = (0..groups.len())
        .flat_map(|group| (0..groups[group].num_columns()).map(move |leaf| (group, leaf)))
        .collect();
    // The largest column chunks are taken first, so that all threads finish together.
    chunks.sort_by_key(|&(group, leaf)| groups[group].column(leaf).uncompressed_size());
    let chunks = Mutex::new(chunks);
    let decode_chunks = || -> DecodeResult<usize> {
        let mut value_count = 0;
        while let Some((group, leaf)) = { chunks.lock().map_err(|_| "a thread panicked")?.pop() } {
            let reader =
                ParquetRecordBatchReaderBuilder::new_with_metadata(File::open(&path)?, metadata.clone())
                    .with_row_groups(vec![group])
                    .with_projection(ProjectionMask::leaves(metadata.parquet_schema(), [leaf]))
                    .with_batch_size(BATCH_ROWS);
            for batch in reader.build()? {
                value_count += black_box(batch?).num_rows();
            }
        }
        Ok(value_count)
    };
    let thread_count = thread::available_parallelism()?.get();
    let value_count = thread::scope(|scope| -> DecodeResult<usize> {
        let threads: Vec<_> = (0..thread_count).map(|_| scope.spawn(decode_chunks)).collect();
        threads.into_iter().map(|thread| thread.join().map_err(|_| "a thread panicked")?).sum()
    })?;
    println!("{value_count} values");
    Ok(())
}
