//! The files of one load. Each can be read several times, in any order.

use std::cmp::Ordering;
use std::io::{BufRead, BufReader, Read};
use std::rc::Rc;
use std::sync::Arc;

use encoding_rs::Encoding;
use rowgate_core::error::{Error, ErrorCode, TypedError};
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::Message;
use rowgate_core::schema::{Compression, ReadOptions, Schema};

use super::archive::{Archive, ArchiveMember};
use super::buffer::{BUFFER_BYTES, DETECTION_BYTES, InputBuffer, map_body_read_error};
use super::container::Container;
use super::error::InputError;
use super::format::Format;
use super::reader::MappedInput;
use super::source::Input;
use super::spooled_input::SpooledInput;
use super::workbook::WorkbookFile;
use super::{lines, reject_file};
use crate::context::ExecutionContext;

const MAX_FILES: usize = 10_000;
const MAX_NAME_BYTES: usize = 1000;
const WORKBOOK_EXTENSIONS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];
/// The name of a file that was sent without one.
const DEFAULT_NAME: &str = "body";

/// A set of files that cannot be validated.
#[derive(Debug)]
pub enum FileSetError {
    TooManyFiles,
    NameTooLong { name: String },
    DuplicateName { name: String },
    NoFile,
}

impl TypedError for FileSetError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::TooManyFiles | Self::NameTooLong { .. } => ErrorCode::LimitExceeded,
            Self::DuplicateName { .. } => ErrorCode::MalformedBody,
            Self::NoFile => ErrorCode::EmptyBody,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::TooManyFiles => message!("the load has more than {MAX_FILES} files"),
            Self::NameTooLong { name } => {
                message!("the file name ", quote_value(name), " is longer than {MAX_NAME_BYTES} bytes")
            }
            Self::DuplicateName { name } => {
                message!("two files are named ", quote_value(name), ", so their order is ambiguous")
            }
            Self::NoFile => message!("the load has no data file"),
        }
    }
}

/// What the sender has declared about one file.
#[derive(Clone, Debug, Default)]
pub struct FileInfo {
    /// For matching and for display, never a path. `None` if the file was sent without a name.
    pub name: Option<String>,
    /// The name of a form field, which selects the table of that name if there is one.
    pub field_name: Option<String>,
    /// `None` detects the format.
    pub format: Option<Format>,
    /// The text encoding, which overrides that of the schema.
    pub encoding: Option<&'static Encoding>,
    /// The declared compression of a stream.
    pub compression: Option<Compression>,
}

type OpenFile = Rc<dyn Fn() -> Result<Input<'static>, Error>>;

/// A file, or one sheet of a workbook.
#[derive(Clone)]
pub struct InputFile {
    pub info: FileInfo,
    pub sheet: Option<String>,
    /// Whether it is an archive member or a directory entry with the name of a README or the like.
    pub is_documentation: bool,
    /// The name of the archive that holds it.
    archive_name: Option<String>,
    workbook: Option<Rc<WorkbookFile>>,
    open: OpenFile,
}

impl InputFile {
    fn new(info: FileInfo, open: OpenFile) -> Self {
        Self { info, sheet: None, is_documentation: false, archive_name: None, workbook: None, open }
    }

    fn from_workbook(info: FileInfo, workbook: WorkbookFile) -> Self {
        let workbook = Rc::new(workbook);
        Self {
            workbook: Some(Rc::clone(&workbook)),
            ..Self::new(info, Rc::new(move || Ok(workbook.open_reader().into())))
        }
    }

    pub fn name(&self) -> &str {
        self.info.name.as_deref().unwrap_or(DEFAULT_NAME)
    }

    /// Compares the names in natural order, in which `part2` precedes `part10`.
    pub fn compare_names(&self, other: &Self) -> Ordering {
        alphanumeric_sort::compare_str(self.name(), other.name()).then_with(|| self.name().cmp(other.name()))
    }

    pub fn open_reader(&self) -> Result<Box<dyn BufRead>, Error> {
        Ok((self.open)()?.into_stream())
    }

    /// Returns `options` with what the file declares. The compression of the request applied to its whole body.
    pub fn apply_to_options(&self, options: &ReadOptions) -> ReadOptions {
        let (sheet, encoding) = (self.sheet.clone(), self.info.encoding);
        ReadOptions { sheet, encoding, ..ReadOptions::default() }.with_fallback(options)
    }

    /// Opens the file, and matches its columns to `schema`. `format` applies unless the file declares one.
    pub fn map_columns(
        &self,
        context: &ExecutionContext,
        schema: &Schema,
        format: Option<Format>,
        options: &ReadOptions,
    ) -> Result<MappedInput<'static>, Error> {
        let format = self.info.format.or(format).filter(|_| self.workbook.is_none());
        (self.open)()?.open(context, format, &self.apply_to_options(options))?.map_columns(schema)
    }

    /// Returns each sheet with its visibility, or nothing if this is no workbook. With `is_qualified`, their
    /// names start with that of the workbook.
    pub fn list_sheets(&self, is_qualified: bool) -> Result<Vec<(Self, bool)>, Error> {
        let sheets = self.workbook.as_ref().map(|workbook| workbook.list_sheets()).transpose()?;
        let sheets = sheets.into_iter().flatten().map(|sheet| {
            let name =
                if is_qualified { format!("{}/{}", self.name(), sheet.name) } else { sheet.name.clone() };
            let info = FileInfo { name: Some(name), ..FileInfo::default() };
            (Self { info, sheet: Some(sheet.name), ..self.clone() }, sheet.is_visible)
        });
        Ok(sheets.collect())
    }

    /// Whether the file is text that starts with the header of a reject file.
    pub fn has_reject_header(&self, context: &ExecutionContext) -> Result<bool, Error> {
        let Container::Stream(stream) = Container::open(context, self.open_reader()?, None)? else {
            return Ok(false);
        };
        let mut prefix = Vec::new();
        stream.take(DETECTION_BYTES as u64).read_to_end(&mut prefix).map_err(map_body_read_error)?;
        Ok(reject_file::is_header_line(&prefix[..lines::find_line_end(&prefix, 0)]))
    }

    /// Names this file in `error`.
    pub fn add_name_to_error(&self, error: Error) -> Error {
        add_name_to_error(&self.info, error)
    }
}

fn add_name_to_error(info: &FileInfo, error: Error) -> Error {
    match &info.name {
        Some(name) => error.with_hint(format!("the file is {}", quote_value(name))),
        None => error,
    }
}

/// The files of one load. An archive stands for its members.
pub struct FileSet {
    context: ExecutionContext,
    files: Vec<InputFile>,
    /// The number of files, archives and workbooks that were added.
    input_count: usize,
    /// The size of the spooled files and of the archive members.
    total_bytes: u64,
}

impl FileSet {
    /// Creates an empty set, whose temporary files count against the budgets of `context`.
    pub fn new(context: &ExecutionContext) -> Self {
        Self { context: context.clone(), files: Vec::new(), input_count: 0, total_bytes: 0 }
    }

    /// Copies `body` to a temporary file, and adds it.
    ///
    /// # Errors
    /// Fails if `body` cannot be read, is a corrupt archive, or exceeds a limit.
    pub fn add_stream(&mut self, info: FileInfo, body: impl BufRead) -> Result<(), Error> {
        let result = Container::open(&self.context, body, info.compression).and_then(|container| {
            let Some(stream) = self.add_container(&info, container)? else { return Ok(()) };
            let input = SpooledInput::new(&self.context, InputBuffer::new(&self.context, stream))?;
            self.count_bytes(input.length)?;
            let open = move || Ok(Input::from(BufReader::with_capacity(BUFFER_BYTES, input.clone())));
            self.push_file(InputFile::new(info.clone(), Rc::new(open)))
        });
        result.map_err(|error| add_name_to_error(&info, error))
    }

    /// Adds a file, or Arrow batches, that `open` returns from the start on each call. Only an archive or a workbook is copied.
    ///
    /// # Errors
    /// Fails as [`Self::add_stream`] does.
    pub fn add_file(
        &mut self,
        info: FileInfo,
        open: impl Fn() -> Result<Input<'static>, Error> + 'static,
    ) -> Result<(), Error> {
        let container = open().and_then(|input| Container::open(&self.context, input.into_stream(), None));
        let result = container.and_then(|container| match self.add_container(&info, container)? {
            Some(_) => self.push_file(InputFile::new(info.clone(), Rc::new(open))),
            None => Ok(()),
        });
        result.map_err(|error| add_name_to_error(&info, error))
    }

    /// Like [`Self::add_file`], for a file that was found in a directory. It is treated as an archive member
    /// is: a hidden file, or metadata of an operating system, is skipped.
    ///
    /// # Errors
    /// Fails as [`Self::add_stream`] does.
    pub fn add_directory_entry(
        &mut self,
        name: &str,
        open: impl Fn() -> Result<Input<'static>, Error> + 'static,
    ) -> Result<(), Error> {
        let (member, first_index) = (ArchiveMember::new(name, 0, 0), self.files.len());
        if !member.is_system_file() {
            self.add_file(FileInfo { name: Some(member.name.clone()), ..FileInfo::default() }, open)?;
        }
        self.files[first_index..]
            .iter_mut()
            .for_each(|file| file.is_documentation |= member.is_documentation());
        Ok(())
    }

    /// Whether the set consists of one workbook.
    pub fn is_single_workbook(&self) -> bool {
        matches!(&self.files[..], [file] if file.workbook.is_some())
    }

    /// Adds an archive or a workbook, and returns any other input.
    fn add_container<'a>(
        &mut self,
        info: &FileInfo,
        container: Container<'a>,
    ) -> Result<Option<Box<dyn BufRead + 'a>>, Error> {
        self.input_count += 1;
        match container {
            Container::Stream(stream) => return Ok(Some(stream)),
            Container::Workbook(workbook) => {
                self.push_file(InputFile::from_workbook(info.clone(), workbook))?
            }
            Container::Archive(archive) => self.add_archive(info, &Arc::new(archive))?,
        }
        Ok(None)
    }

    pub(crate) fn add_archive(
        &mut self,
        archive_info: &FileInfo,
        archive: &Arc<Archive>,
    ) -> Result<(), Error> {
        for (index, member) in archive.members().iter().enumerate() {
            self.count_bytes(member.size)?;
            let info = FileInfo {
                name: Some(member.name.clone()),
                encoding: archive_info.encoding,
                ..FileInfo::default()
            };
            let member_archive = Arc::clone(archive);
            let mut file =
                InputFile::new(info, Rc::new(move || Ok(member_archive.open_member(index)?.into())));
            let extension = member.name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
            if WORKBOOK_EXTENSIONS.contains(&&*extension)
                && let Container::Workbook(workbook) =
                    Container::open(&self.context, file.open_reader()?, None)
                        .map_err(|error| file.add_name_to_error(error))?
            {
                file = InputFile::from_workbook(file.info, workbook);
            }
            let archive_name = archive_info.name.clone();
            self.push_file(InputFile { is_documentation: member.is_documentation(), archive_name, ..file })?;
        }
        Ok(())
    }

    fn push_file(&mut self, file: InputFile) -> Result<(), Error> {
        if self.files.len() == MAX_FILES {
            return Err(FileSetError::TooManyFiles.into());
        }
        if file.name().len() > MAX_NAME_BYTES {
            return Err(FileSetError::NameTooLong { name: file.name().to_owned() }.into());
        }
        self.files.push(file);
        Ok(())
    }

    fn count_bytes(&mut self, byte_count: u64) -> Result<(), Error> {
        self.total_bytes = self.total_bytes.saturating_add(byte_count);
        let max_bytes = self.context.limits().max_body_bytes;
        if self.total_bytes > max_bytes { Err(InputError::TooLarge { max_bytes }.into()) } else { Ok(()) }
    }

    /// Returns the files in natural name order. Among several inputs, a member's name starts with its archive's.
    pub(crate) fn into_sorted_files(mut self) -> Vec<InputFile> {
        for file in self.files.iter_mut().filter(|_| self.input_count > 1) {
            if let Some(archive_name) = &file.archive_name {
                file.info.name = Some(format!("{archive_name}/{}", file.name()));
            }
        }
        self.files.sort_by(InputFile::compare_names);
        self.files
    }
}
