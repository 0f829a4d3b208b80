//! Renders the references in a [`Message`] for an HTTP client.
//!
//! The command line's `--json` uses the same functions, so that it prints the same JSON as the API.

use rowgate_core::message::{Message, Reference};
use rowgate_engine::{InferredSchema, InputMetadata, Report, SchemaImpact};

/// Returns `message` in terms of the request body, its headers and the flags of `rowgate serve`.
pub fn render_message(message: &Message) -> String {
    message.render(|reference| match reference {
        // The default wording is the query syntax.
        Reference::Parameter { .. } => None,
        Reference::Limit(limit) => Some(format!("--{}", limit.to_string().replace('_', "-"))),
        Reference::Input => Some("the body".to_owned()),
        Reference::DeclaredFormat => Some("`format` or Content-Type".to_owned()),
        Reference::DeclaredCompression => Some("Content-Encoding".to_owned()),
        Reference::StrippedLineEndsAdvice => {
            Some("; `curl -d` strips line ends, so send a file with `--data-binary @file`".to_owned())
        }
    })
}

/// Applies [`render_message`] to the notices of a report. Call it before serializing them.
pub fn render_notices(input: &mut InputMetadata) {
    render_in_place(&mut input.notices);
}

/// Calls [`render_notices`] for each input of `report`.
pub fn render_report_notices(report: &mut Report) {
    render_notices(&mut report.input);
    report.inputs.iter_mut().for_each(|file| render_notices(&mut file.input));
}

/// Applies [`render_message`] to the messages of an inference. Call it before serializing them.
pub fn render_inference_messages(inferred: &mut InferredSchema) {
    render_notices(&mut inferred.input);
    render_in_place(&mut inferred.profile.notes);
}

/// Applies [`render_message`] to the header errors of a comparison. Call it before serializing them.
pub fn render_impact_messages(impact: &mut SchemaImpact) {
    render_in_place(impact.before.refusal.iter_mut().chain(&mut impact.after.refusal));
}

pub fn render_in_place<'a>(messages: impl IntoIterator<Item = &'a mut Message>) {
    for message in messages {
        *message = render_message(message).into();
    }
}

#[cfg(test)]
mod tests {
    use rowgate_core::message;
    use rowgate_core::message::{Limit, Parameter};

    use super::*;

    #[test]
    fn references_get_the_http_wording() {
        let message = message!(
            Reference::Input,
            " quotes `max_columns`; set ",
            Parameter::SkipLines.with_value(2),
            " or ",
            Limit::MaxRowBytes
        );
        assert_eq!(
            render_message(&message),
            "the body quotes `max_columns`; set `skip_lines=2` or --max-row-bytes"
        );
    }
}
