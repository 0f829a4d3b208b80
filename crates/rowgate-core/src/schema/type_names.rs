//! The error message for an unknown column type.

use crate::finding::quote_value;
use crate::suggestion::format_suggestion;
use crate::types::DataType;

/// Each type with its names in SQL, Arrow, Spark, pandas and JSON Schema, separated by commas.
const FOREIGN_NAMES: &[(DataType, &str)] = &[
    (
        DataType::String,
        "varchar,varchar2,nvarchar,nvarchar2,char,nchar,bpchar,character,character varying,text,ntext,\
         tinytext,mediumtext,longtext,citext,clob,str,utf8,enum,category",
    ),
    (DataType::Int8, "tinyint,byte,i8"),
    (DataType::Int16, "smallint,short,int2,smallserial,uint8,i16"),
    (DataType::Int32, "int4,mediumint,serial,uint16,i32"),
    (DataType::Int64, "int,bigint,long,bigserial,uint32,i64"),
    (DataType::Decimal, "numeric,number,dec,money,bigdecimal,bignumeric,decimal128,uint64"),
    (DataType::Float32, "real,float4,single,f32"),
    (DataType::Float64, "float,double,double precision,float8,f64"),
    (DataType::Boolean, "bool,bit"),
    (DataType::Date, "date32"),
    (DataType::Time, "timetz,time with time zone,time without time zone,time32,time64"),
    (
        DataType::Timestamp,
        "datetime,date-time,datetime2,datetime64,smalldatetime,datetimeoffset,timestamptz,timestamp_tz,\
         timestamp_ltz,timestamp_ntz,timestamp with time zone,timestamp without time zone",
    ),
    (DataType::Binary, "bytea,blob,longblob,varbinary,bytes,raw"),
    (DataType::Geography, "geometry,geojson,wkt,wkb"),
    (DataType::Geopoint, "point"),
    (DataType::Uuid, "guid,uniqueidentifier"),
    (DataType::Json, "jsonb,variant"),
    (DataType::Struct(Vec::new()), "object,record,row"),
];

/// Formats the error for the unknown type `name`. It suggests the equivalent of another system's type
/// or the type with a similar name, or else lists all types.
pub(super) fn format_unknown_type(name: &str) -> String {
    let suggestion = match find_equivalent_type(name) {
        Some(data_type) => format!("did you mean `{data_type}`?"),
        None => format_suggestion(name, DataType::NAMES.iter().copied()),
    };
    format!("unknown type {}; {suggestion}", quote_value(name))
}

/// Ignores case and type arguments, as in `VARCHAR(20)` or `array<string>`.
fn find_equivalent_type(name: &str) -> Option<DataType> {
    let base_name = name.split(['(', '<']).next()?.trim().to_ascii_lowercase();
    if base_name == "array" || base_name.ends_with("[]") {
        return Some(DataType::list_of(DataType::String));
    }
    if base_name == "dict" {
        return DataType::from_name("map");
    }
    let entry = FOREIGN_NAMES.iter().find(|(_, names)| names.split(',').any(|name| name == base_name));
    entry.map(|(data_type, _)| data_type.clone()).or_else(|| DataType::from_name(&base_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_and_misspelled_type_names_get_a_suggestion() {
        for (name, expected) in [
            ("varchar", "string"),
            ("VARCHAR(20)", "string"),
            ("longtext", "string"),
            ("decimal(10, 2)", "decimal"),
            ("int", "int64"),
            ("datetime", "timestamp"),
            ("text[]", "list"),
            ("array<int>", "list"),
            ("Boolean", "boolean"),
            ("strnig", "string"),
        ] {
            let message = format_unknown_type(name);
            assert!(message.ends_with(&format!("did you mean `{expected}`?")), "{message}");
        }
    }

    #[test]
    fn an_unrelated_name_gets_the_list_of_types() {
        let message = format_unknown_type("hstore");
        assert!(DataType::NAMES.iter().all(|name| message.contains(&format!("`{name}`"))), "{message}");
    }
}
