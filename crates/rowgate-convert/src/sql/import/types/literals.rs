//! Patterns for the SQL types that are imported as `string`. Each matches only literals that the database
//! accepts.

use crate::column_builder::UUID_PATTERN;
use rowgate_core::types::DataType;
use serde_json::{Map, Value as Json};

pub const ASCII_PATTERN: &str = r"[\x00-\x7F]*";

/// A pattern for the common literal forms of a PostgreSQL type.
pub fn build_type_pattern(type_name: &str) -> String {
    match type_name {
        "macaddr" => "[0-9A-Fa-f]{2}((:[0-9A-Fa-f]{2}){5}|(-[0-9A-Fa-f]{2}){5})".to_owned(),
        "inet" => build_inet_pattern(),
        "tsvector" => {
            let position = "[1-9][0-9]{0,3}[A-D]?";
            let word = format!(r"('([^'\\]|'')+'|[^\s':\\]+)(:{position}(,{position})*)?");
            format!("{word}( +{word})*")
        }
        _ => {
            let [count, seconds] = ["[-+]?[0-9]{1,6}", r"(\.[0-9]{1,6})?"];
            let units = ["years?", "mon(th)?s?", "weeks?", "days?", "hours?", "min(ute)?s?", "sec(ond)?s?"];
            let time_of_day = format!("[-+]?[0-9]{{1,6}}:[0-5][0-9](:[0-5][0-9]{seconds})?");
            let words = units.map(|unit| format!("({count} {unit}( |$))?"));
            let iso = |letters: &str| {
                letters.chars().map(|letter| format!("([0-9]{{1,6}}{letter})?")).collect::<String>()
            };
            let (date, time) = (words[..4].concat(), words[4..].concat());
            // `\B` after a letter requires at least one component to follow it.
            format!(
                r"{date}({time_of_day}|{time})|P\B{}(T\B{}([0-9]{{1,6}}{seconds}S)?)?",
                iso("YMWD"),
                iso("HM")
            )
        }
    }
}

fn build_inet_pattern() -> String {
    let [byte, group] = ["(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])", "[0-9A-Fa-f]{1,4}"];
    let groups = |min: usize, max: usize| format!("{group}(:{group}){{{},{}}}", min - 1, max - 1);
    let shortened = (0..=7).map(|before| {
        let start = if before == 0 { String::new() } else { groups(before, before) };
        let end = if before == 7 { String::new() } else { format!("({})?", groups(1, 7 - before)) };
        format!("{start}::{end}")
    });
    let v6 = shortened.chain([groups(8, 8)]).collect::<Vec<_>>().join("|");
    format!(r"{byte}(\.{byte}){{3}}(/(3[0-2]|[12]?[0-9]))?|({v6})(/(12[0-8]|1[01][0-9]|[1-9]?[0-9]))?")
}

/// MySQL stores a `SET` with each member once, in the declared order.
pub fn build_set_pattern(members: &[&str]) -> String {
    let members: Vec<_> = members.iter().map(|member| regex_syntax::escape(member)).collect();
    let starting_at = |first: usize| {
        let later: String = members[first + 1..].iter().map(|member| format!("(,{member})?")).collect();
        format!("{}{later}", members[first])
    };
    (0..members.len().min(64)).map(starting_at).collect::<Vec<_>>().join("|")
}

/// A pattern for a one-dimensional PostgreSQL array of `element`.
pub fn build_array_pattern(element: &Map<String, Json>) -> Option<String> {
    let count = |key| element.get(key).and_then(Json::as_u64);
    let repeat = |min| {
        format!("{{{min},{}}}", count("max_length").map_or(String::new(), |max| max.min(255).to_string()))
    };
    let item = match DataType::from_options(element)? {
        DataType::String if let Some(Json::Array(members)) = element.get("enum") => {
            let literals = members.iter().filter_map(Json::as_str).map(|member| {
                let escaped = regex_syntax::escape(&member.replace('\\', r"\\").replace('"', "\\\""));
                let needs_quotes = member.is_empty()
                    || member.contains(|c: char| c.is_whitespace() || "{},\"\\".contains(c));
                if needs_quotes { format!("\"{escaped}\"") } else { format!("{escaped}|\"{escaped}\"") }
            });
            literals.collect::<Vec<_>>().join("|")
        }
        DataType::String if !element.contains_key("pattern") && !element.contains_key("length_unit") => {
            format!(r#""([^"\\]|\\["\\]){}"|[^\s"\\{{}},]{}"#, repeat(0), repeat(1))
        }
        _ if element.contains_key("min") || element.contains_key("multiple_of") => return None,
        DataType::Int16 => format!("-?({})", build_integer_pattern(i16::MAX.into())),
        DataType::Int32 => format!("-?({})", build_integer_pattern(i32::MAX.into())),
        DataType::Int64 => format!("-?({})", build_integer_pattern(i64::MAX)),
        DataType::Decimal => match count("precision").zip(count("scale")) {
            Some((precision, scale)) if precision > scale => {
                format!(r"-?[0-9]{{1,{}}}(\.[0-9]{{0,{scale}}})?", precision - scale)
            }
            Some(_) => return None,
            None => r"-?[0-9]+(\.[0-9]+)?".to_owned(),
        },
        DataType::Boolean => "t|f|true|false".to_owned(),
        DataType::Uuid => UUID_PATTERN.to_owned(),
        DataType::String
        | DataType::Int8
        | DataType::Float32
        | DataType::Float64
        | DataType::Date
        | DataType::Time
        | DataType::Timestamp
        | DataType::Year
        | DataType::YearMonth
        | DataType::Binary
        | DataType::Geography
        | DataType::Geopoint
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json
        | DataType::Any => return None,
    };
    Some(format!(r"\{{((NULL|{item})(, ?(NULL|{item}))*)?\}}"))
}

/// A pattern for the integers from 0 to `max`.
fn build_integer_pattern(max: i64) -> String {
    let digits = max.to_string();
    let below = digits.char_indices().filter(|&(_, digit)| digit != '0').map(|(index, digit)| {
        format!(
            "{}[0-{}][0-9]{{{}}}",
            &digits[..index],
            char::from(digit as u8 - 1),
            digits.len() - index - 1
        )
    });
    format!("[0-9]{{1,{}}}|{}|{digits}", digits.len() - 1, below.collect::<Vec<_>>().join("|"))
}
