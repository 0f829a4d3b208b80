//! Parses SQL text into a sqlparser tree. The limits bound the recursion depth of traversing and dropping it.

use sqlparser::ast::Expr;
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::finding::{quote_value, truncate_value};

const MAX_CHECK_BYTES: usize = 64 << 10;
/// sqlparser's recursion limit does not cover `a + a + …`, which it parses in a loop but nests one level per
/// term.
const MAX_TOKENS: usize = 2000;
const MAX_NESTING: usize = 48;

pub fn parse_expression(sql: &str) -> Result<Expr, String> {
    if sql.len() > MAX_CHECK_BYTES {
        return Err(format!("expected a check of at most {MAX_CHECK_BYTES} bytes, got {}", sql.len()));
    }
    let mut tokens = Tokenizer::new(&GenericDialect, sql)
        .tokenize_with_location()
        .map_err(|error| format_parser_error(error.into()))?;
    // The parts of a dotted name such as `user.id` are identifiers, even if they are keywords.
    for index in 1..tokens.len() {
        if let [left, right] = &mut tokens[index - 1..=index]
            && let (Token::Word(word), Token::Period) | (Token::Period, Token::Word(word)) =
                (&mut left.token, &mut right.token)
        {
            word.keyword = Keyword::NoKeyword;
        }
    }
    let mut token_count = 0;
    for token in &tokens {
        match &token.token {
            Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_) => {}
            Token::Word(word) if word.keyword == Keyword::SELECT => {
                return Err(
                    "SELECT is not supported; use `references` for a lookup, and `checks` for an aggregate"
                        .to_owned(),
                );
            }
            _ => token_count += 1,
        }
    }
    if token_count > MAX_TOKENS {
        return Err(format!(
            "expected at most {MAX_TOKENS} names, operators and parentheses, got {token_count}; split the rule"
        ));
    }
    let mut parser =
        Parser::new(&GenericDialect).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens);
    let expression = parser.parse_expr().map_err(format_parser_error)?;
    let next_token = parser.peek_token();
    if next_token.token != Token::EOF {
        return Err(format!(
            "expected an operator or the end of the check, got {}{}",
            quote_value(&next_token.token.to_string()),
            next_token.span.start
        ));
    }
    Ok(expression)
}

fn format_parser_error(error: ParserError) -> String {
    match error {
        ParserError::TokenizerError(message) | ParserError::ParserError(message) => {
            format!("not a SQL expression: {}", truncate_value(&message))
        }
        ParserError::RecursionLimitExceeded => {
            format!("the check nests more than {MAX_NESTING} levels deep; split the rule")
        }
    }
}
