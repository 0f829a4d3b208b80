//! Streaming XML access to workbook parts, for the metadata that calamine does not expose.

use std::io::{self, BufRead, BufReader, Read, Take};
use std::sync::Arc;

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rowgate_core::error::Error;
use zip::ZipArchive;
use zip::read::ZipFile;

use super::archive_file::ArchiveFile;
use super::error::{Corruption, WorkbookError};
use crate::context::{ExecutionContext, Reservation};

/// The number of copies that calamine makes of a text as it unescapes it.
pub const TEXT_COPIES: usize = 4;

/// The parts of an archive by path. Each clone has its own file position.
#[derive(Clone)]
pub struct Parts {
    zip: ZipArchive<ArchiveFile>,
    indexes: Arc<HashMap<String, usize>>,
    pub context: ExecutionContext,
}

/// Part paths ignore case, and some writers separate them with backslashes.
pub fn normalize_path(path: &str) -> String {
    path.to_ascii_lowercase().replace('\\', "/")
}

impl Parts {
    /// `paths` holds the normalized path of each entry of `zip`.
    pub fn new(context: &ExecutionContext, zip: ZipArchive<ArchiveFile>, paths: &[String]) -> Self {
        Self { zip, indexes: Arc::new(paths.iter().cloned().zip(0..).collect()), context: context.clone() }
    }

    /// Opens the part at `path`, up to its declared size.
    pub fn open_bytes(&mut self, path: &str) -> Result<Take<ZipFile<'_, ArchiveFile>>, Error> {
        open_part(&self.context, &mut self.zip, &self.indexes, path)
    }

    pub fn open(&mut self, path: &str) -> Result<XmlReader<'_>, Error> {
        let context = &self.context;
        let mut reader = Reader::from_reader(LimitedInput {
            input: BufReader::new(open_part(context, &mut self.zip, &self.indexes, path)?),
            byte_count: 0,
            context,
            reservation: context.create_memory_reservation("the longest text in the workbook"),
        });
        reader.config_mut().expand_empty_elements = true;
        Ok(XmlReader { context, reader, buffer: Vec::new(), depth: 0, cell_depth: None })
    }

    /// Calls `visit` with each start tag of the part at `path`, if that part exists.
    pub fn visit_elements(
        &mut self,
        path: &str,
        mut visit: impl FnMut(&BytesStart<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !self.indexes.contains_key(&normalize_path(path)) {
            return Ok(());
        }
        let mut reader = self.open(path)?;
        loop {
            match reader.read_event()? {
                Event::Start(element) => visit(&element)?,
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

fn open_part<'a>(
    context: &ExecutionContext,
    zip: &'a mut ZipArchive<ArchiveFile>,
    indexes: &HashMap<String, usize>,
    path: &str,
) -> Result<Take<ZipFile<'a, ArchiveFile>>, Error> {
    let create_error = || Corruption::PartEntry.into_error(context);
    let index = *indexes.get(&normalize_path(path)).ok_or_else(create_error)?;
    let part = zip.by_index(index).map_err(|_| create_error())?;
    let size = part.size();
    Ok(part.take(size))
}

pub fn get_attribute(element: &BytesStart<'_>, local_name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let attribute = attributes.find(|attribute| attribute.key.local_name().as_ref() == local_name)?;
    attribute.normalized_value(XmlVersion::Implicit1_0).ok().map(String::from)
}

pub fn has_name(element: &BytesStart<'_>, local_name: &str) -> bool {
    element.local_name().as_ref() == local_name
}

/// The parser stores the names of all open elements, so content below this depth is limited as a whole.
const MAX_STREAMED_DEPTH: usize = 16;

/// Limits each event, and each cell as a whole, by `max_row_bytes` and the memory budget.
pub struct XmlReader<'a> {
    pub context: &'a ExecutionContext,
    reader: Reader<LimitedInput<'a>>,
    buffer: Vec<u8>,
    depth: usize,
    /// The depth of the open `c` element.
    cell_depth: Option<usize>,
}

impl XmlReader<'_> {
    /// The number of open elements.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn read_event(&mut self) -> Result<Event<'_>, Error> {
        if self.cell_depth.is_none() && self.depth < MAX_STREAMED_DEPTH {
            self.reader.get_mut().byte_count = 0;
        }
        self.buffer.clear();
        let event = self.reader.read_event_into(&mut self.buffer).map_err(|error| {
            let cause = match &error {
                quick_xml::Error::Io(error) => {
                    error.get_ref().and_then(|cause| cause.downcast_ref::<Error>())
                }
                _ => None,
            };
            cause.cloned().unwrap_or_else(|| Corruption::PartXml.into_error(self.context))
        })?;
        match &event {
            Event::Start(element) => {
                self.depth += 1;
                self.cell_depth = self.cell_depth.or(has_name(element, "c").then_some(self.depth));
            }
            Event::End(_) => {
                self.cell_depth.take_if(|depth| *depth == self.depth);
                self.depth = self.depth.saturating_sub(1);
            }
            _ => {}
        }
        Ok(event)
    }

    /// Returns the reservation for the largest event or cell read so far.
    pub fn into_reservation(self) -> Reservation {
        self.reader.into_inner().reservation
    }
}

struct LimitedInput<'a> {
    input: BufReader<Take<ZipFile<'a, ArchiveFile>>>,
    /// The bytes consumed for the current event or cell.
    byte_count: usize,
    context: &'a ExecutionContext,
    reservation: Reservation,
}

impl LimitedInput<'_> {
    fn check_limits(&mut self) -> Result<(), Error> {
        self.context.check_interrupted()?;
        let max_bytes = self.context.limits().max_row_bytes;
        if self.byte_count > max_bytes {
            return Err(WorkbookError::TextTooLong { max_bytes }.into());
        }
        self.reservation.try_grow_to(TEXT_COPIES * self.byte_count)
    }
}

impl BufRead for LimitedInput<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.input.buffer().is_empty() {
            self.check_limits().map_err(io::Error::other)?;
        }
        self.input.fill_buf()
    }

    fn consume(&mut self, byte_count: usize) {
        self.byte_count += byte_count;
        self.input.consume(byte_count);
    }
}

impl Read for LimitedInput<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(output)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}
