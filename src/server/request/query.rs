//! Query parameters. An unknown or repeated name is an error, so that a typo is never ignored.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::str::FromStr;

use axum::http::Uri;
use chrono::NaiveDate;
use rowgate_core::error::Error;
use rowgate_core::schema::Parameters;

use super::error::ParameterError;

/// As a known name, this stands for every name that starts with [`CHECK_PARAMETER_PREFIX`].
pub const CHECK_PARAMETER_NAME: &str = "param.NAME";
const CHECK_PARAMETER_PREFIX: &str = "param.";
pub const VERSION_RANGE: RangeInclusive<i64> = 1..=i64::MAX;

/// A query string in which every name is known and none is repeated.
pub struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Query<'a> {
    pub fn parse(uri: &'a Uri, known_names: &[&'static str]) -> Result<Self, Error> {
        let mut query = Self(Vec::new());
        for (name, value) in form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
            // `parse_check_parameters` detects repeated names among these, whose number is not bounded.
            if name.starts_with(CHECK_PARAMETER_PREFIX) && known_names.contains(&CHECK_PARAMETER_NAME) {
                query.0.push((name, value));
                continue;
            }
            if !known_names.iter().any(|known_name| *known_name == name) {
                let (name, known_names) = (name.into_owned(), known_names.to_vec());
                return Err(ParameterError::Unknown { name, known_names }.into());
            }
            if query.get_text(&name).is_some() {
                return Err(ParameterError::Repeated { name: name.into_owned() }.into());
            }
            query.0.push((name, value));
        }
        Ok(query)
    }

    pub fn iter_pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    #[inline]
    pub fn get_text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    /// Returns the first of `names` that the query has.
    pub fn find_present_name(&self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.get_text(name).is_some())
    }

    pub fn parse_integer<T>(&self, name: &'static str, range: RangeInclusive<T>) -> Result<Option<T>, Error>
    where
        T: FromStr + PartialOrd + Copy + Into<i128>,
    {
        self.get_text(name).map(|text| parse_integer(name, text, range)).transpose()
    }

    /// Matches the value against the names in `choices`, ignoring ASCII case.
    pub fn parse_choice<T>(
        &self,
        name: &'static str,
        choices: impl IntoIterator<Item = (&'static str, T), IntoIter: Clone>,
    ) -> Result<Option<T>, Error> {
        let Some(text) = self.get_text(name) else { return Ok(None) };
        let choices = choices.into_iter();
        if let Some((_, value)) = choices.clone().find(|(choice, _)| choice.eq_ignore_ascii_case(text)) {
            return Ok(Some(value));
        }
        let choices = choices.map(|(choice, _)| choice).collect();
        Err(ParameterError::InvalidChoice { name, value: text.to_owned(), choices }.into())
    }

    /// Returns the value of each `param.NAME`.
    pub fn parse_check_parameters(&self) -> Result<Parameters, Error> {
        let mut parameters = Parameters::default();
        for (name, text) in self.iter_pairs() {
            let Some(parameter_name) = name.strip_prefix(CHECK_PARAMETER_PREFIX) else { continue };
            let result = parameters.insert_argument(parameter_name, text);
            result.map_err(|cause| ParameterError::InvalidValue {
                name: name.to_owned(),
                cause: cause.into(),
            })?;
        }
        Ok(parameters)
    }

    /// An absent parameter is `false`.
    pub fn parse_flag(&self, name: &'static str) -> Result<bool, Error> {
        Ok(self.parse_boolean(name)?.unwrap_or(false))
    }

    pub fn parse_boolean(&self, name: &'static str) -> Result<Option<bool>, Error> {
        self.parse_choice(name, [("true", true), ("false", false)])
    }

    /// Accepts only `YYYY-MM-DD`, in which dates sort as text.
    pub fn parse_date(&self, name: &'static str) -> Result<Option<NaiveDate>, Error> {
        let Some(text) = self.get_text(name) else { return Ok(None) };
        match text.parse::<NaiveDate>() {
            Ok(date) if text.len() == "YYYY-MM-DD".len() && date.to_string() == text => Ok(Some(date)),
            _ => Err(ParameterError::InvalidDate { name, value: text.to_owned() }.into()),
        }
    }
}

pub fn parse_integer<T>(name: &'static str, text: &str, range: RangeInclusive<T>) -> Result<T, Error>
where
    T: FromStr + PartialOrd + Copy + Into<i128>,
{
    text.parse().ok().filter(|value| range.contains(value)).ok_or_else(|| {
        let range = (*range.start()).into()..=(*range.end()).into();
        ParameterError::InvalidInteger { name, value: text.to_owned(), range }.into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_query_names_the_parameter_and_the_value() {
        for (path, expected) in [
            ("/?limt=1", "\"limt\"; did you mean `limit`?"),
            ("/?limit=1&limit=1", "`limit` is given more than once"),
            ("/?limit=0", "`limit` must be an integer from 1 to 9, got \"0\""),
            ("/?fail=yes", "`fail` must be one of true, false, got \"yes\""),
        ] {
            let uri = path.parse().unwrap();
            let result = Query::parse(&uri, &["fail", "limit"])
                .and_then(|query| Ok((query.parse_flag("fail")?, query.parse_integer("limit", 1..=9)?)));
            assert!(result.unwrap_err().to_string().contains(expected), "{path}");
        }
    }
}
