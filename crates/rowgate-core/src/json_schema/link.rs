//! Rewrites a schema of any draft as one of draft 2020-12 whose every `$ref` is `#/$defs/NAME`.
//!
//! Identifiers, anchors, other files and dynamic references are resolved here, so that any subschema of the
//! result can be moved together with the definitions that it reaches.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use referencing::{Draft, Registry, Resolver};
use serde_json::{Map, Value as Json, json};

use super::sources::{PLACEHOLDER_KEY, SourceFile, SourceRetriever};
use crate::error::SchemaError;
use crate::finding::{push_pointer_segment, quote_value, truncate_value};

const REFERENCE_PREFIX: &str = "#/$defs/";
const MAX_LINKED_BYTES: usize = 8 << 20;
/// The maximum length of a chain of subschemas that apply to one value.
const MAX_IN_PLACE_DEPTH: usize = 32;
/// The maximum number of subschemas that apply to one value. References can multiply it at each level.
const MAX_IN_PLACE_COUNT: usize = 100_000;

/// The keywords whose value is a schema, a list of schemas or a map of schemas.
const SCHEMA_KEYWORDS: &str = "not if then else items contains additionalProperties propertyNames unevaluatedItems unevaluatedProperties";
const LIST_KEYWORDS: &str = "allOf anyOf oneOf prefixItems";
const MAP_KEYWORDS: &str = "properties patternProperties dependentSchemas";
/// The keywords whose subschemas apply to the same value as their parent.
const IN_PLACE_KEYWORDS: &str = "not if then else allOf anyOf oneOf dependentSchemas";
const COPIED_KEYWORDS: &str = "type enum const multipleOf minimum maximum exclusiveMinimum exclusiveMaximum \
    minLength maxLength pattern format minItems maxItems uniqueItems minContains maxContains minProperties \
    maxProperties required dependentRequired contentEncoding default";
/// Annotations, and keywords that only modify another keyword.
const DROPPED_KEYWORDS: &str = "id definitions title description examples example deprecated readOnly writeOnly \
    nullable additionalItems contentMediaType contentSchema self";

fn is_listed(keywords: &str, keyword: &str) -> bool {
    keywords.split(' ').any(|listed| listed == keyword)
}

/// Returns the name of the definition to which `reference`, a linked `$ref`, refers.
pub fn get_definition_name(reference: &Json) -> Option<&str> {
    reference.as_str()?.strip_prefix(REFERENCE_PREFIX)
}

/// Iterates over the direct subschemas of a linked `schema`, each with its keyword.
pub fn iter_subschemas(schema: &Json) -> impl Iterator<Item = (&str, &Json)> {
    schema.as_object().into_iter().flatten().flat_map(|(keyword, value)| {
        let single = is_listed(SCHEMA_KEYWORDS, keyword).then_some(value);
        let list = value.as_array().filter(|_| is_listed(LIST_KEYWORDS, keyword)).into_iter().flatten();
        let map =
            value.as_object().filter(|_| is_listed(MAP_KEYWORDS, keyword)).into_iter().flat_map(Map::values);
        single.into_iter().chain(list).chain(map).map(move |subschema| (keyword.as_str(), subschema))
    })
}

/// The result of [`link_schema`].
#[derive(Debug, Default)]
pub struct LinkedSchema {
    /// The schema, with its definitions under `$defs`.
    pub document: Json,
    /// The references that were dropped, because their target was not supplied.
    pub unresolved_references: Vec<SchemaError>,
    /// The paths of the keywords that were dropped although they are not annotations.
    pub ignored_keywords: Vec<String>,
}

/// Links `root`, the content of the file `root_name`, with the `files` that it references.
///
/// # Errors
///
/// Fails if a subschema is not a schema, if references form a cycle on one value, or past a size limit.
pub fn link_schema(
    root: &Json,
    root_name: &str,
    files: Arc<[SourceFile]>,
) -> Result<LinkedSchema, SchemaError> {
    let map_error = |error: referencing::Error| build_error("#", truncate_value(&error.to_string()));
    let escape = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let base_uri = format!("json-schema:///{}", root_name.bytes().map(escape).collect::<String>());
    let draft = Draft::default().detect(root);
    // The meta-schemas of draft 2020-12 have the dynamic anchor `meta`.
    let mut linker = Linker { anchor_names: ["meta".to_owned()].into(), ..Linker::default() };
    let documents = files.iter().map(|file| &file.document).chain([root]);
    documents.for_each(|document| collect_dynamic_anchors(document, &mut linker.anchor_names));
    let retriever = SourceRetriever { files, retrieval_count: 0.into() };
    let builder =
        Registry::new().retriever(retriever).draft(draft).add(&base_uri, draft.create_resource_ref(root));
    let registry = builder.and_then(|builder| builder.prepare()).map_err(map_error)?;
    let resolver = registry.resolver(referencing::uri::from_str(&base_uri).map_err(map_error)?);
    let resolver = resolver.in_subresource(draft.create_resource_ref(root)).map_err(map_error)?;

    let mut pending = VecDeque::new();
    let mut document = linker.rewrite_schema(root, &Scope { resolver, draft }, "#", &mut pending)?;
    let mut definitions = Map::new();
    while let Some((name, target, scope)) = pending.pop_front() {
        let definition =
            linker.rewrite_schema(target, &scope, &format!("{REFERENCE_PREFIX}{name}"), &mut pending)?;
        definitions.insert(name, definition);
    }
    let mut sizes = HashMap::default();
    let mut check_schema = |schema, path: &str| {
        check_in_place_sizes(schema, &definitions, &mut sizes).ok_or_else(|| {
            let message = format!(
                "`$ref` is cyclic, or more than {MAX_IN_PLACE_DEPTH} levels of schemas or {MAX_IN_PLACE_COUNT} \
                 schemas apply to one value"
            );
            build_error(path, message)
        })
    };
    for (name, definition) in &definitions {
        check_schema(definition, &format!("{REFERENCE_PREFIX}{name}"))?;
    }
    check_schema(&document, "#")?;
    if !definitions.is_empty() {
        document["$defs"] = definitions.into();
    }
    Ok(LinkedSchema { document, ..linker.result })
}

fn build_error(path: &str, message: impl Into<String>) -> SchemaError {
    SchemaError { path: path.to_owned(), message: message.into() }
}

fn collect_dynamic_anchors(value: &Json, names: &mut BTreeSet<String>) {
    names.extend(value.get("$dynamicAnchor").and_then(Json::as_str).map(str::to_owned));
    let children =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    children.for_each(|child| collect_dynamic_anchors(child, names));
}

/// The extent of the schemas that apply to one value, with every reference expanded.
#[derive(Clone, Copy)]
struct InPlaceSize {
    depth: usize,
    count: usize,
}

/// Returns `None` if `schema` or one of its subschemas exceeds a limit. `sizes` caches the definitions.
fn check_in_place_sizes<'a>(
    schema: &'a Json,
    definitions: &'a Map<String, Json>,
    sizes: &mut HashMap<&'a str, InPlaceSize>,
) -> Option<()> {
    measure_in_place_size(schema, definitions, sizes, 0)?;
    iter_subschemas(schema).try_for_each(|(_, subschema)| check_in_place_sizes(subschema, definitions, sizes))
}

/// Returns `None` if `schema`, which is below `depth` others on the same value, exceeds a limit.
fn measure_in_place_size<'a>(
    schema: &'a Json,
    definitions: &'a Map<String, Json>,
    sizes: &mut HashMap<&'a str, InPlaceSize>,
    depth: usize,
) -> Option<InPlaceSize> {
    (depth <= MAX_IN_PLACE_DEPTH).then_some(())?;
    let mut size = InPlaceSize { depth: 0, count: 0 };
    if let Some(name) = get_definition_name(&schema["$ref"]) {
        let cached = sizes.get(name).copied();
        size = cached.or_else(|| measure_in_place_size(&definitions[name], definitions, sizes, depth + 1))?;
        sizes.insert(name, size);
    }
    for (_, subschema) in iter_subschemas(schema).filter(|(keyword, _)| is_listed(IN_PLACE_KEYWORDS, keyword))
    {
        let added = measure_in_place_size(subschema, definitions, sizes, depth + 1)?;
        size = InPlaceSize { depth: size.depth.max(added.depth), count: size.count + added.count };
    }
    (depth + size.depth <= MAX_IN_PLACE_DEPTH && size.count < MAX_IN_PLACE_COUNT)
        .then_some(InPlaceSize { depth: size.depth + 1, count: size.count + 1 })
}

/// The context in which a schema is read.
struct Scope<'r> {
    resolver: Resolver<'r>,
    draft: Draft,
}

/// The definitions that have a name, but are not yet rewritten.
type PendingDefinitions<'r> = VecDeque<(String, &'r Json, Scope<'r>)>;
/// For each dynamic anchor, the outermost resource in the dynamic scope that declares it.
type DynamicBindings = BTreeMap<String, String>;

#[derive(Default)]
struct Linker {
    result: LinkedSchema,
    /// The name of each definition, by the address of its source. A source is rewritten once for each way in
    /// which its dynamic references can resolve.
    names: HashMap<(usize, DynamicBindings), String>,
    name_counts: HashMap<String, usize>,
    anchor_names: BTreeSet<String>,
    /// The dynamic anchors of each resource. `$recursiveAnchor` is the empty name.
    anchors_by_resource: HashMap<String, Vec<String>>,
    byte_count: usize,
}

impl Linker {
    fn rewrite_schema<'r>(
        &mut self,
        schema: &'r Json,
        scope: &Scope<'r>,
        path: &str,
        pending: &mut PendingDefinitions<'r>,
    ) -> Result<Json, SchemaError> {
        self.byte_count += 16 + path.len() / 8;
        if self.byte_count > MAX_LINKED_BYTES {
            return Err(build_error(
                path,
                format!("the schema expands to more than {} MiB", MAX_LINKED_BYTES >> 20),
            ));
        }
        let object = match schema {
            Json::Object(object) => object,
            Json::Bool(_) => return Ok(schema.clone()),
            _ => {
                let actual = truncate_value(&schema.to_string());
                return Err(build_error(path, format!("expected a schema, got {actual}")));
            }
        };
        let is_reference_only = object.contains_key("$ref")
            && matches!(scope.draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7);
        let (mut output, mut references) = (json!({}), Vec::new());
        for (keyword, value) in object {
            let mut path = path.to_owned();
            push_pointer_segment(&mut path, keyword);
            let keyword = keyword.as_str();
            let has_tuple_items = schema["items"].is_array();
            match keyword {
                "$ref" | "$dynamicRef" | "$recursiveRef" => {
                    references.extend(self.link_reference(keyword, value, scope, &path, pending)?);
                }
                "description" if value.is_string() => self.copy_value(&mut output[keyword], value),
                "items" if has_tuple_items && !is_reference_only => {
                    output["prefixItems"] = self.rewrite_list(value, scope, &path, pending)?;
                }
                "additionalItems" if has_tuple_items && !is_reference_only => {
                    output["items"] = self.rewrite_subschema(value, scope, &path, pending)?;
                }
                _ if keyword.starts_with('$')
                    || keyword.starts_with("x-")
                    || is_listed(DROPPED_KEYWORDS, keyword) => {}
                _ if is_reference_only => self.result.ignored_keywords.push(path),
                // Drafts 3 and 4 have boolean forms, which `upgrade_keywords` reads.
                "required" | "exclusiveMinimum" | "exclusiveMaximum" if value.is_boolean() => {}
                _ if keyword == "dependencies" || is_listed(MAP_KEYWORDS, keyword) => {
                    let entries =
                        value.as_object().ok_or_else(|| build_error(&path, "expected an object"))?;
                    for (name, entry) in entries {
                        let mut path = path.clone();
                        push_pointer_segment(&mut path, name);
                        self.byte_count += name.len();
                        match keyword {
                            "dependencies" if entry.is_array() => {
                                self.copy_value(get_member(&mut output, "dependentRequired", name), entry);
                            }
                            _ => {
                                let keyword =
                                    if keyword == "dependencies" { "dependentSchemas" } else { keyword };
                                output[keyword][name] =
                                    self.rewrite_subschema(entry, scope, &path, pending)?;
                            }
                        }
                    }
                }
                _ if is_listed(SCHEMA_KEYWORDS, keyword) => {
                    output[keyword] = self.rewrite_subschema(value, scope, &path, pending)?;
                }
                _ if is_listed(LIST_KEYWORDS, keyword) => {
                    output[keyword] = self.rewrite_list(value, scope, &path, pending)?
                }
                _ if is_listed(COPIED_KEYWORDS, keyword) => self.copy_value(&mut output[keyword], value),
                _ => self.result.ignored_keywords.push(path),
            }
        }
        for (index, reference) in references.into_iter().enumerate() {
            if index == 0 {
                output["$ref"] = reference.into();
            } else {
                push_item(&mut output["allOf"], json!({"$ref": reference}));
            }
        }
        if !is_reference_only {
            upgrade_keywords(schema, &mut output);
        }
        Ok(output)
    }

    fn copy_value(&mut self, target: &mut Json, value: &Json) {
        self.byte_count += 8 + value.to_string().len();
        *target = value.clone();
    }

    fn rewrite_subschema<'r>(
        &mut self,
        schema: &'r Json,
        parent: &Scope<'r>,
        path: &str,
        pending: &mut PendingDefinitions<'r>,
    ) -> Result<Json, SchemaError> {
        let draft = parent.draft.detect(schema);
        let resolver = parent.resolver.descend_into(draft.create_resource_ref(schema));
        let resolver = resolver.map_err(|error| build_error(path, truncate_value(&error.to_string())))?;
        self.rewrite_schema(schema, &Scope { resolver, draft }, path, pending)
    }

    fn rewrite_list<'r>(
        &mut self,
        list: &'r Json,
        scope: &Scope<'r>,
        path: &str,
        pending: &mut PendingDefinitions<'r>,
    ) -> Result<Json, SchemaError> {
        let schemas = list.as_array().ok_or_else(|| build_error(path, "expected a list"))?.iter().enumerate();
        schemas
            .map(|(index, schema)| self.rewrite_subschema(schema, scope, &format!("{path}/{index}"), pending))
            .collect()
    }

    /// Returns the linked form of `reference`, or `None` if its target was not supplied.
    fn link_reference<'r>(
        &mut self,
        keyword: &str,
        reference: &Json,
        scope: &Scope<'r>,
        path: &str,
        pending: &mut PendingDefinitions<'r>,
    ) -> Result<Option<String>, SchemaError> {
        let reference = reference.as_str().ok_or_else(|| build_error(path, "expected a string"))?;
        let resolved = match keyword {
            "$dynamicRef" => scope.resolver.lookup_dynamic_ref(reference),
            "$recursiveRef" => scope.resolver.lookup_recursive_ref(),
            _ => scope.resolver.lookup(reference),
        };
        let Some(resolved) =
            resolved.ok().filter(|resolved| resolved.contents().get(PLACEHOLDER_KEY).is_none())
        else {
            let message =
                format!("{} is not in the supplied files, and nothing is fetched", quote_value(reference));
            self.result.unresolved_references.push(build_error(path, message));
            return Ok(None);
        };
        let (target, mut resolver, draft) = resolved.into_inner();
        let draft = draft.detect(target);
        // A file's own references are relative to its `$id`, which may differ from the URI that found it.
        let resource = draft.create_resource_ref(target);
        if resource.id().is_some_and(|id| id.contains(':')) {
            resolver = resolver.in_subresource(resource).unwrap_or(resolver);
        }
        let key = (std::ptr::from_ref(target).addr(), self.collect_dynamic_bindings(&resolver));
        let name = self.names.entry(key).or_insert_with(|| {
            let last_segment =
                reference.rsplit(['/', '#']).find(|segment| !segment.is_empty()).unwrap_or("root");
            let is_kept =
                |character: &char| character.is_ascii_alphanumeric() || matches!(character, '_' | '.');
            let stem: String = last_segment.chars().filter(is_kept).take(60).collect();
            let count = self.name_counts.entry(stem.clone()).or_default();
            *count += 1;
            let name = if *count == 1 && !stem.is_empty() { stem } else { format!("{stem}-{count}") };
            pending.push_back((name.clone(), target, Scope { resolver, draft }));
            name
        });
        Ok(Some(format!("{REFERENCE_PREFIX}{name}")))
    }

    fn collect_dynamic_bindings(&mut self, resolver: &Resolver<'_>) -> DynamicBindings {
        let (mut bindings, base_uri, scope) =
            (DynamicBindings::new(), resolver.base_uri(), resolver.dynamic_scope());
        // The scope is ordered from the innermost resource, so the outermost is inserted last.
        for uri in [&*base_uri].into_iter().chain(&scope).map(|uri| uri.as_str()) {
            let anchors = self.anchors_by_resource.entry(uri.to_owned()).or_insert_with(|| {
                self.byte_count += self.anchor_names.len();
                let is_declared = |name: &&str| {
                    resolver.lookup(&format!("{uri}#{name}")).is_ok_and(|resolved| match *name {
                        "" => resolved.contents()["$recursiveAnchor"] == true,
                        _ => resolved.contents()["$dynamicAnchor"] == *name,
                    })
                };
                self.anchor_names
                    .iter()
                    .map(String::as_str)
                    .chain([""])
                    .filter(is_declared)
                    .map(str::to_owned)
                    .collect()
            });
            self.byte_count += 1 + anchors.len() * uri.len();
            bindings.extend(anchors.iter().map(|name| (name.clone(), uri.to_owned())));
        }
        bindings
    }
}

/// Returns `schema[keyword][name]`, and replaces a `keyword` that is not an object.
fn get_member<'a>(schema: &'a mut Json, keyword: &str, name: &str) -> &'a mut Json {
    if !schema[keyword].is_object() {
        schema[keyword] = json!({});
    }
    &mut schema[keyword][name]
}

/// Adds `item` to `list` unless it is there. A null or a single value becomes a list first.
fn push_item(list: &mut Json, item: Json) {
    let mut items = match list.take() {
        Json::Array(items) => items,
        Json::Null => Vec::new(),
        single_value => vec![single_value],
    };
    items.extend((!items.contains(&item)).then_some(item));
    *list = items.into();
}

/// Applies the boolean modifiers of drafts 3 and 4 and of OpenAPI 3.0 in `source` to `output`.
fn upgrade_keywords(source: &Json, output: &mut Json) {
    for (flag, keyword) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if source[flag] == true
            && let Some(bound) = output.as_object_mut().and_then(|output| output.shift_remove(keyword))
        {
            output[flag] = bound;
        }
    }
    if source["nullable"] == true && source.get("type").is_some() {
        push_item(&mut output["type"], "null".into());
    }
    for (name, property) in source["properties"].as_object().into_iter().flatten() {
        if property["required"] == true {
            push_item(&mut output["required"], name.as_str().into());
        }
    }
}
