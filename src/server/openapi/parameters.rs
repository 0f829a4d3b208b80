//! Descriptions of the parameters that several routes share.

use rowgate_convert::Language;
use rowgate_core::schema::ReadOptions;
use rowgate_engine::{DriftMetric, DriftStatus, ErrorStyle, Format, Output, ResultFilter, RowFormat};
use utoipa::IntoParams;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::{ObjectBuilder, Required, Type};

use self::ParameterType::{Boolean, Choice, Integer, Text};

#[derive(Clone, Copy)]
enum ParameterType {
    Text,
    /// A non-negative integer.
    Integer,
    Boolean,
    Choice(fn() -> Vec<&'static str>),
}

/// The name, the type and the description of a query parameter.
type ParameterSpec = (&'static str, ParameterType, &'static str);

const LANGUAGE: ParameterType = Choice(|| list_names(Language::ALL));

const VALIDATE_PARAMETERS: &[ParameterSpec] = &[
    ("version", Integer, "The schema version to use; the latest by default."),
    (
        "format",
        Choice(|| list_names(Format::list_by_name())),
        "The body's format. It overrides `Content-Type`.",
    ),
    (
        "results",
        Choice(|| list_names(ResultFilter::ALL)),
        "The rows to list. `rejected` includes rows with warnings.",
    ),
    ("max_results", Integer, "The maximum number of rows to list. The summary stays exact."),
    ("fail", Boolean, "Respond with 422, and the same report, if the batch does not pass."),
    ("expect_rows", Integer, "Fail the batch unless it has exactly this many rows."),
    (
        "param.NAME",
        Text,
        "The value of `:NAME` in the checks, as in `param.total=0.30`. It overrides the footer and the preamble.",
    ),
    ("run", Text, "The ID of the run. A retry with the same ID replaces the earlier attempt."),
    ("run_date", Text, "The logical date of the run, as `YYYY-MM-DD`; today in UTC by default."),
    ("record", Boolean, "With `false`, the validation leaves no run."),
    ("output", Choice(|| list_names(Output::ALL)), "The content of the response; `split` is a zip archive."),
    (
        "as",
        Choice(|| list_names(RowFormat::iter_named())),
        "The format of output rows; the input's by default.",
    ),
    (
        "errors",
        Choice(|| list_names(ErrorStyle::ALL)),
        "The style of the codes and messages in rejected rows.",
    ),
    ("delimiter", Text, "CSV: the cell separator, one or more characters or `tab`. Detected by default."),
    ("quote", Text, "CSV: the quote character."),
    ("escape", Text, "CSV: the character that escapes a quote or a delimiter."),
    ("header", Boolean, "CSV: `false` if there is no header, so that cells match columns by position."),
    ("header_rows", Integer, "CSV and xlsx: the number of header rows. Their cells are joined by a space."),
    ("skip_lines", Integer, "CSV: the number of lines to skip at the start."),
    ("skip_footer", Integer, "CSV: the number of non-blank records to skip at the end."),
    (
        "footer_pattern",
        Text,
        "CSV and xlsx: a regex for a whole line. Trailing lines that match are skipped. Named groups are parameters of checks.",
    ),
    (
        "preamble_pattern",
        Text,
        "CSV and xlsx: a regex for a whole line. Leading lines that match are skipped. Named groups are parameters of checks.",
    ),
    (
        "multiline",
        Boolean,
        "CSV: `true` if a cell may contain lines that resemble rows, `false` if no cell spans lines.",
    ),
    ("comment", Text, "CSV: skip lines that start with this prefix."),
    ("skip_empty_rows", Boolean, "CSV: whether to skip blank lines and rows that have only delimiters."),
    (
        "records_path",
        Text,
        "JSON: a JSON Pointer to the rows, such as `/data` or `/orders/*/lines`. Detected by default.",
    ),
    ("encoding", Text, "The text encoding, such as `windows-1252`. UTF-8 by default."),
    ("decimal_mark", Text, "The decimal separator, for numeric columns that set none."),
    ("group_mark", Text, "The thousands separator, for numeric columns that set none."),
    (
        "sheet",
        Text,
        "Workbooks: the name of the worksheet to read. By default, the first visible one, or else the only one whose header matches.",
    ),
    (
        "fill_merged",
        Boolean,
        "Workbooks: whether to repeat the value of a merged cell in each cell that it covers.",
    ),
];

/// Returns the description of a validation parameter. The command line uses it as help text, so the
/// description of a read option must not mention another parameter.
pub fn get_parameter_description(parameter_name: &str) -> Option<&'static str> {
    VALIDATE_PARAMETERS
        .iter()
        .find(|(name, ..)| *name == parameter_name)
        .map(|&(.., description)| description)
}

fn list_names<T>(choices: impl IntoIterator<Item = (&'static str, T)>) -> Vec<&'static str> {
    choices.into_iter().map(|(name, _)| name).collect()
}

fn describe_optional(
    location: ParameterIn,
    (name, parameter_type, description): ParameterSpec,
) -> ParameterBuilder {
    let schema = match parameter_type {
        Text => ObjectBuilder::new().schema_type(Type::String),
        Integer => ObjectBuilder::new().schema_type(Type::Integer).minimum(Some(0)),
        Boolean => ObjectBuilder::new().schema_type(Type::Boolean),
        Choice(list_choices) => {
            ObjectBuilder::new().schema_type(Type::String).enum_values(Some(list_choices()))
        }
    };
    ParameterBuilder::new()
        .name(name)
        .parameter_in(location)
        .required(Required::False)
        .description(Some(description))
        .schema(Some(schema))
}

fn describe_query(specs: &[ParameterSpec]) -> Vec<Parameter> {
    specs.iter().map(|&spec| describe_optional(ParameterIn::Query, spec).build()).collect()
}

fn describe_header(name: &'static str, description: &'static str) -> Parameter {
    describe_optional(ParameterIn::Header, (name, Text, description)).build()
}

pub struct ValidateParameters;

impl IntoParams for ValidateParameters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        describe_query(VALIDATE_PARAMETERS)
    }
}

/// `format` and the read options.
pub struct InputParameters;

impl IntoParams for InputParameters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let mut parameters = describe_query(VALIDATE_PARAMETERS);
        parameters
            .retain(|parameter| parameter.name == "format" || ReadOptions::NAMES.contains(&&*parameter.name));
        parameters
    }
}

pub struct NameParameter;

impl IntoParams for NameParameter {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let description = "The name: up to 128 ASCII letters, digits, `_`, `-` or `.`.";
        let parameter = describe_optional(ParameterIn::Path, ("name", Text, description));
        vec![parameter.required(Required::True).example(Some("orders".into())).build()]
    }
}

pub struct ExportParameters;

impl IntoParams for ExportParameters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        describe_query(&[
            (
                "as",
                Choice(|| list_names(Language::iter_exportable())),
                "Respond with only the document, in this language.",
            ),
            (
                "notes",
                Boolean,
                "With `as`: respond with an `AnnotatedDocument`, `{text, media_type, notes}`.",
            ),
        ])
    }
}

pub struct FromParameter;

impl IntoParams for FromParameter {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        describe_query(&[(
            "from",
            LANGUAGE,
            "The language of the body; Rowgate's own JSON or YAML by default.",
        )])
    }
}

/// The options of both `from` and `as`.
pub struct ConversionParameters;

impl IntoParams for ConversionParameters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        describe_query(&[
            ("dialect", Text, "SQL, ODCS and dbt: the database system, such as `postgres`."),
            (
                "table",
                Text,
                "The table to read from a source with several, the JSON Schema to read from a zip, or the SQL name to write.",
            ),
            ("allow_lossy", Boolean, "Omit each constraint that cannot be converted, and add a note for it."),
        ])
    }
}

pub struct PreconditionParameters;

impl IntoParams for PreconditionParameters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let if_match = "Proceed only if this `ETag` is the latest version's. `*` matches any version.";
        let if_none_match =
            "Proceed only if this `ETag` is not the latest version's. `*` allows only a creation.";
        vec![describe_header("If-Match", if_match), describe_header("If-None-Match", if_none_match)]
    }
}

pub struct IfNoneMatchParameter;

impl IntoParams for IfNoneMatchParameter {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        vec![describe_header(
            "If-None-Match",
            "Respond with 304 and no body if this `ETag` is the version's.",
        )]
    }
}

pub struct RunIdParameter;

impl IntoParams for RunIdParameter {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let parameter = describe_optional(ParameterIn::Path, ("id", Text, "The ID of the run."));
        vec![parameter.required(Required::True).example(Some("2026-03-01".into())).build()]
    }
}

pub struct RunListParameters;

impl IntoParams for RunListParameters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        describe_query(&[
            ("from", Text, "The earliest `run_date`, as `YYYY-MM-DD`."),
            ("to", Text, "The latest `run_date`, as `YYYY-MM-DD`."),
            ("run_date", Text, "The only `run_date`, as `YYYY-MM-DD`."),
            ("passed", Boolean, "Only the runs that passed, or only those that did not."),
            ("drift", Choice(|| list_names(DriftStatus::ALL)), "Only the runs with this drift status."),
            (
                "metric",
                Choice(|| list_names(DriftMetric::ALL)),
                "Add each run's value and expected range of this metric, as `metrics`.",
            ),
            ("column", Text, "With `metric`: only this column."),
            ("table", Text, "With `metric`: only this table of a dataset."),
            ("limit", Integer, "Page size, from 1 to 1,000; 100 by default."),
            ("after", Text, "The `next` of the previous page."),
        ])
    }
}

pub struct RunReadParameters;

impl IntoParams for RunReadParameters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        describe_query(&[
            ("as", Choice(|| vec!["openlineage"]), "Respond with the run's OpenLineage data quality facets."),
            ("table", Text, "With `as`: only this table of a dataset."),
        ])
    }
}
