//! A view of a JSON value that meters its evaluation.
//!
//! The jsonschema crate cannot be interrupted, so an exceeded limit unwinds the stack up to [`run_metered`].
//! That is not a panic: it runs no hook, and the crate holds no lock while it reads a value.

use std::borrow::Cow;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jsonschema::JsonType;
use jsonschema::json::{self, Array, Node, NodeIdentity, Object, SerdeJson};
use serde_json::{Map, Number, Value};

/// The cost of one keyword's access to a value, in units of about a nanosecond.
const ACCESS_WORK_UNITS: usize = 16;
/// A recursive schema needs stack for each level of the value.
const MAX_STACK_BYTES: usize = 512 << 10;
/// The size of an error without its copy of the value.
const BYTES_PER_ERROR: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ExceededLimit {
    Work,
    Stack,
    ErrorBytes,
}

/// The limits of one evaluation.
pub(super) struct Budget<'a> {
    pub try_add_work: &'a dyn Fn(usize) -> bool,
    /// The cost of reading a string, apart from its length. It is high if a pattern can backtrack.
    pub string_work_units: usize,
    pub remaining_error_bytes: Cell<usize>,
    pub stack_address: usize,
}

#[inline(always)]
pub(super) fn get_stack_address() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Calls `evaluate` with a view of `value`, and stops it at the first limit of `budget` that it exceeds.
pub(super) fn run_metered<T>(
    value: &Value,
    budget: &Budget<'_>,
    evaluate: impl FnOnce(Metered<'_, Value>) -> T,
) -> Result<T, ExceededLimit> {
    catch_unwind(AssertUnwindSafe(|| evaluate(Metered { content: value, budget: Some(budget) })))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|payload| resume_unwind(payload)))
}

#[cold]
fn stop_evaluation(limit: ExceededLimit) -> ! {
    resume_unwind(Box::new(limit))
}

/// Estimates the heap size of `value`.
pub(super) fn measure_value(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::Null | Value::Bool(_) => 0,
            Value::Number(number) => number.as_str().len(),
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(measure_value).sum(),
            Value::Object(members) => {
                members.iter().map(|(key, value)| 48 + key.len() + measure_value(value)).sum()
            }
        }
}

pub(super) struct MeteredJson;

/// A value, or its items or members. A property name has no `budget`.
pub(super) struct Metered<'a, T: ?Sized> {
    pub content: &'a T,
    pub budget: Option<&'a Budget<'a>>,
}

impl<T: ?Sized> Clone for Metered<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Metered<'_, T> {}

impl<'a, T: ?Sized> Metered<'a, T> {
    fn add_work(&self, work_units: usize) {
        let Some(budget) = self.budget else { return };
        if get_stack_address().abs_diff(budget.stack_address) > MAX_STACK_BYTES {
            stop_evaluation(ExceededLimit::Stack);
        }
        if !(budget.try_add_work)(ACCESS_WORK_UNITS + work_units) {
            stop_evaluation(ExceededLimit::Work);
        }
    }

    fn add_string_work(&self, text: &str) {
        self.add_work(8 * text.len() + self.budget.map_or(0, |budget| budget.string_work_units));
    }

    /// Returns a view of `content`, a part of this value.
    fn access<U: ?Sized>(&self, content: &'a U) -> Metered<'a, U> {
        self.add_work(0);
        Metered { content, budget: self.budget }
    }
}

impl json::Json for MeteredJson {
    type Node<'a> = Metered<'a, Value>;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>((): &mut (), string: &str, read: impl FnOnce(Self::Node<'_>) -> T) -> T {
        read(Metered { content: &Value::from(string), budget: None })
    }
}

impl<'a> Node<'a, MeteredJson> for Metered<'a, Value> {
    type Object = Metered<'a, Map<String, Value>>;
    type Array = Metered<'a, [Value]>;
    type Number = &'a Number;

    fn as_object(&self) -> Option<Self::Object> {
        self.content.as_object().map(|members| self.access(members))
    }

    fn as_array(&self) -> Option<Self::Array> {
        self.content.as_array().map(|items| self.access(&items[..]))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.content.as_str().inspect(|text| self.add_string_work(text)).map(Cow::Borrowed)
    }

    fn as_number(&self) -> Option<&'a Number> {
        self.content
            .as_number()
            .inspect(|number| self.add_work(number.as_str().len().saturating_pow(2).min(1 << 30)))
    }

    fn as_boolean(&self) -> Option<bool> {
        self.content.as_bool()
    }

    fn is_null(&self) -> bool {
        self.content.is_null()
    }

    fn json_type(&self) -> JsonType {
        self.add_work(0);
        Node::<SerdeJson>::json_type(&self.content)
    }

    fn equals_value(&self, expected: &Value) -> bool {
        self.add_work(0);
        json::cmp::equal(self.content, expected)
    }

    /// Every error calls this, and an error inside `anyOf` or `oneOf` copies the value.
    fn to_value(&self) -> Cow<'a, Value> {
        if let Some(budget) = self.budget {
            let byte_count = BYTES_PER_ERROR + measure_value(self.content);
            let remaining_bytes = budget.remaining_error_bytes.get().checked_sub(byte_count);
            budget
                .remaining_error_bytes
                .set(remaining_bytes.unwrap_or_else(|| stop_evaluation(ExceededLimit::ErrorBytes)));
            self.add_work(byte_count);
        }
        Cow::Borrowed(self.content)
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(std::ptr::from_ref(self.content).addr()))
    }
}

/// Iterates over metered items or members.
pub(super) struct MeteredIterator<'a, I> {
    inner: I,
    parent: Metered<'a, ()>,
}

impl<'a> Iterator for MeteredIterator<'a, serde_json::map::Iter<'a>> {
    type Item = (&'a str, Metered<'a, Value>);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = self.inner.next().inspect(|(key, _)| self.parent.add_string_work(key))?;
        Some((key, self.parent.access(value)))
    }
}

impl<'a> Iterator for MeteredIterator<'a, std::slice::Iter<'a, Value>> {
    type Item = Metered<'a, Value>;

    fn next(&mut self) -> Option<Self::Item> {
        self.inner.next().map(|item| self.parent.access(item))
    }
}

impl<'a> Object<'a, MeteredJson> for Metered<'a, Map<String, Value>> {
    type Node = Metered<'a, Value>;
    type MemberName = &'a str;
    type MembersIter = MeteredIterator<'a, serde_json::map::Iter<'a>>;

    fn len(&self) -> usize {
        self.content.len()
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        self.add_work(0);
        self.content.get(key).map(|value| self.access(value))
    }

    fn members(&self) -> Self::MembersIter {
        MeteredIterator { inner: self.content.iter(), parent: self.access(&()) }
    }
}

impl<'a> Array<'a, MeteredJson> for Metered<'a, [Value]> {
    type Node = Metered<'a, Value>;
    type ElementsIter = MeteredIterator<'a, std::slice::Iter<'a, Value>>;

    fn len(&self) -> usize {
        self.content.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        MeteredIterator { inner: self.content.iter(), parent: self.access(&()) }
    }

    fn is_unique(&self) -> bool {
        self.add_work(self.content.iter().map(measure_value).sum());
        json::unique::is_unique(self.content)
    }
}
