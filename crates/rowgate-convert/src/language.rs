//! The schema languages, and the options of a conversion.

/// A language in which a schema can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// A Rowgate schema document in YAML.
    Yaml,
    /// A Rowgate schema document in JSON.
    Json,
    /// The schema XML that Talend Studio exports.
    Talend,
    /// SQL `CREATE TABLE`, in the dialect of [`Options::dialect`].
    Sql,
    /// Frictionless Table Schema, version 1 or 2.
    TableSchema,
    /// JSON Schema, drafts 4 to 2020-12.
    JsonSchema,
    /// The Apache Avro schema of a record.
    Avro,
    /// A Frictionless Data Package, whose resources have inline Table Schemas.
    DataPackage,
    /// A data contract in the Open Data Contract Standard 3.x.
    Odcs,
    /// A dbt properties file. It can only be imported.
    Dbt,
}

impl Language {
    /// Each language with its name in the `from` and `as` parameters.
    pub const ALL: [(&'static str, Self); 10] = [
        ("yaml", Self::Yaml),
        ("json", Self::Json),
        ("talend", Self::Talend),
        ("sql", Self::Sql),
        ("tableschema", Self::TableSchema),
        ("jsonschema", Self::JsonSchema),
        ("avro", Self::Avro),
        ("datapackage", Self::DataPackage),
        ("odcs", Self::Odcs),
        ("dbt", Self::Dbt),
    ];

    /// Iterates over the entries of [`Language::ALL`] that can be exported.
    pub fn iter_exportable() -> impl Iterator<Item = (&'static str, Self)> + Clone {
        Self::ALL.into_iter().filter(|&(_, language)| language != Self::Dbt)
    }

    /// Whether an import reads [`Options::table`].
    pub fn has_named_tables(self) -> bool {
        matches!(self, Self::Sql | Self::TableSchema | Self::DataPackage | Self::Odcs | Self::Dbt)
    }

    /// Whether an import reads [`Options::dialect`].
    pub fn has_sql_types(self) -> bool {
        matches!(self, Self::Sql | Self::Odcs | Self::Dbt)
    }

    pub(crate) fn get_name(self) -> &'static str {
        Self::ALL.into_iter().find(|&(_, language)| language == self).map_or("", |(name, _)| name)
    }

    pub(crate) fn get_media_type(self) -> &'static str {
        match self {
            Self::Yaml | Self::Odcs | Self::Dbt => "application/yaml",
            Self::Json | Self::TableSchema | Self::Avro | Self::DataPackage => "application/json",
            Self::Talend => "application/xml",
            Self::Sql => "application/sql",
            Self::JsonSchema => "application/schema+json",
        }
    }
}

/// The options of an import or an export.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name of the SQL dialect, such as `mysql`. The default is `postgres`.
    pub dialect: Option<String>,
    /// The table to import from a source that has several, or the table name of a SQL export.
    pub table: Option<String>,
    /// Whether a check that cannot be converted is dropped with a note. Otherwise it is an error.
    pub allow_lossy: bool,
}
