//! The command line: parses the arguments, runs a subcommand and returns the exit code.

mod convert;
mod diff;
mod health;
mod infer;
mod input_flags;
mod inputs;
mod languages;
mod limits;
mod messages;
mod output;
mod progress;
mod report_lines;
mod serve;
mod signals;
mod terminal;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use self::messages::format_error_lines;
use self::terminal::{print_diagnostic, print_text};

const EXIT_NOT_PASSED: u8 = 1;
/// Equal to clap's exit code for a usage error.
const EXIT_ERROR: u8 = 2;

type CliResult<T> = Result<T, Box<dyn std::error::Error>>;

/// Validates rows of text, JSON, workbooks, Parquet, Arrow and Avro against versioned schemas. The default command is `serve`.
#[derive(Parser)]
#[command(name = "rowgate", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Run the HTTP service
    Serve(Box<serve::Options>),
    /// Validate a file against a schema, without a server
    Validate(Box<validate::Options>),
    /// Infer a schema from a file of rows
    Infer(Box<infer::Options>),
    /// Convert a schema or a dataset to or from another language, such as SQL or JSON Schema
    Convert(convert::Options),
    /// List the changes between two schemas, and the rows whose status would change
    Diff(Box<diff::Options>),
    /// Exit with 0 if a running server is ready
    Health(health::Options),
    /// Print a shell completion script
    Completions { shell: Shell },
    /// Print the JSON Schema of a schema document, for editors
    JsonSchema,
    /// Print the OpenAPI description as YAML
    Openapi,
}

/// Runs the subcommand that the process arguments select, and returns its exit code.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Serve(Box::new(cli.serve)));
    // Supervisors and health checks expect exit code 1 on failure.
    let error_code = if matches!(command, Command::Serve(_) | Command::Health(_)) { 1 } else { EXIT_ERROR };
    let to_passed = |()| true;
    let result = match command {
        Command::Serve(options) => serve::run(*options).map(to_passed),
        Command::Validate(options) => validate::run(&options),
        Command::Infer(options) => infer::run(&options).map(to_passed),
        Command::Convert(options) => convert::run(&options).map(to_passed),
        Command::Diff(options) => diff::run(&options),
        Command::Health(options) => health::run(&options).map(to_passed),
        Command::Completions { shell } => print_completions(shell).map(to_passed),
        Command::JsonSchema => {
            print_text(format!("{:#}\n", rowgate_core::schema::build_meta_schema())).map(to_passed)
        }
        Command::Openapi => print_text(crate::server::render_openapi_yaml()).map(to_passed),
    };
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(EXIT_NOT_PASSED),
        Err(error) => {
            format_error_lines(&*error).iter().for_each(|line| print_diagnostic(line));
            ExitCode::from(error_code)
        }
    }
}

fn print_completions(shell: Shell) -> CliResult<()> {
    // The generator panics on a write error, such as a closed pipe, so it writes to a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rowgate", &mut script);
    print_text(script)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_server_flag_has_an_environment_variable_and_is_documented() {
        Cli::command().debug_assert();
        for argument in Cli::command().get_arguments() {
            let flag = argument.get_long().unwrap();
            let variable = format!("ROWGATE_{}", flag.to_uppercase().replace('-', "_"));
            assert_eq!(argument.get_env().unwrap(), variable.as_str());
            assert!(include_str!("../../docs/operations.md").contains(&format!("`--{flag}`")), "{flag}");
        }
    }
}
