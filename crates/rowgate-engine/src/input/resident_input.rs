//! A whole input that needs no temporary file, and that several threads can read at once.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::os::unix::fs::FileExt;

use bytes::{Buf, Bytes};
use rowgate_core::error::Error;

use super::buffer::map_body_read_error;
use super::local_file::LocalFile;
use crate::context::{ExecutionContext, Reservation};

const SEGMENT_BYTES: usize = 8 << 20;
/// A larger input goes to a temporary file, and so does one above this fraction of the memory budget.
const MAX_IN_MEMORY_BYTES: usize = 256 << 20;
const BUDGET_DIVISOR: usize = 8;

pub enum ResidentInput {
    File {
        file: LocalFile,
        length: u64,
        context: ExecutionContext,
    },
    /// Each segment but the last has [`SEGMENT_BYTES`].
    Memory {
        segments: Vec<Bytes>,
        memory: Reservation,
    },
}

impl ResidentInput {
    /// Reads `stream` into memory. If it does not fit, the inner error has the bytes that were read.
    pub fn read_stream(
        context: &ExecutionContext,
        stream: &mut impl BufRead,
    ) -> Result<Result<Self, SegmentReader>, Error> {
        let max_bytes =
            MAX_IN_MEMORY_BYTES.min(context.runtime().memory_pool().limit_bytes() / BUDGET_DIVISOR);
        let (mut segments, mut segment) = (Vec::<Bytes>::new(), Vec::<u8>::new());
        let mut memory = context.create_memory_reservation("the uploaded file");
        while let bytes @ [_, ..] = stream.fill_buf().map_err(map_body_read_error)? {
            context.check_interrupted()?;
            if segment.len() == SEGMENT_BYTES {
                segments.push(std::mem::take(&mut segment).into());
            }
            let byte_count = bytes.len().min(SEGMENT_BYTES - segment.len());
            if segment.len() + byte_count > segment.capacity() {
                // A small input gets a small buffer.
                let min_capacity = if segments.is_empty() { 4 * segment.len() } else { SEGMENT_BYTES };
                let capacity = min_capacity.clamp(segment.len() + byte_count, SEGMENT_BYTES);
                let total_bytes = segments.len() * SEGMENT_BYTES + capacity + segment.capacity();
                if total_bytes > max_bytes || !memory.try_resize_optional(total_bytes) {
                    segments.push(segment.into());
                    return Ok(Err(SegmentReader { segments: segments.into(), memory }));
                }
                segment.reserve_exact(capacity - segment.len());
            }
            segment.extend_from_slice(&bytes[..byte_count]);
            stream.consume(byte_count);
        }
        segments.push(segment.into());
        Ok(Ok(Self::Memory { segments, memory }))
    }

    pub fn length(&self) -> u64 {
        match self {
            Self::File { length, .. } => *length,
            Self::Memory { segments, .. } => segments.iter().map(|segment| segment.len() as u64).sum(),
        }
    }

    pub fn read_at(&self, position: u64, output: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File { file, context, .. } => {
                context.check_interrupted()?;
                file.file.read_at(output, position)
            }
            Self::Memory { segments, memory } => {
                memory.check_interrupted()?;
                let (index, offset) = (position as usize / SEGMENT_BYTES, position as usize % SEGMENT_BYTES);
                segments.get(index).and_then(|segment| segment.get(offset..)).unwrap_or_default().read(output)
            }
        }
    }

    /// Returns the `length` bytes at `start` with no copy and no zero fill, or `None` if that is not possible.
    pub fn read_range(&self, start: u64, length: usize) -> io::Result<Option<Bytes>> {
        match self {
            Self::File { file, context, .. } => {
                context.check_interrupted()?;
                (file.on_read)(length);
                let mut bytes = Vec::with_capacity(length);
                let byte_count =
                    rustix::io::pread(&file.file, rustix::buffer::spare_capacity(&mut bytes), start);
                Ok((byte_count == Ok(length)).then(|| bytes.into()))
            }
            Self::Memory { segments, memory } => {
                memory.check_interrupted()?;
                let (index, offset) = (start as usize / SEGMENT_BYTES, start as usize % SEGMENT_BYTES);
                let segment = segments.get(index).filter(|segment| offset + length <= segment.len());
                Ok(segment.map(|segment| segment.slice(offset..offset + length)))
            }
        }
    }
}

/// Reads segments in order, and frees each once it is read.
pub struct SegmentReader {
    segments: VecDeque<Bytes>,
    memory: Reservation,
}

impl BufRead for SegmentReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.segments.pop_front_if(|segment| segment.is_empty()).is_some() {
            self.memory.shrink(SEGMENT_BYTES);
        }
        Ok(self.segments.front().map_or(&[], |segment| segment))
    }

    fn consume(&mut self, byte_count: usize) {
        if let Some(segment) = self.segments.front_mut() {
            segment.advance(byte_count);
        }
    }
}

impl Read for SegmentReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(output).inspect(|&byte_count| self.consume(byte_count))
    }
}
