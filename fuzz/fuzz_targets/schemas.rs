//! Fuzzes everything that creates a schema from text: the importers and inference.
#![no_main]

use rowgate_convert::{DEFAULT_SCHEMA_NAME, Language, Options, export_schema, import_schema};
use rowgate_engine::{InferenceRequest, Limits, infer_schema};
use rowgate_fuzz::{compile_schema, create_context};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, text)) = data.split_first() else { return };
    let options = Options { allow_lossy: true, ..Options::default() };
    let schema = match Language::ALL.get(usize::from(choice) % (Language::ALL.len() + 1)) {
        Some(&(_, language)) => {
            import_schema(text, language, &options).ok().and_then(|result| compile_schema(&result.document))
        }
        None => {
            let inferred =
                infer_schema(&create_context(Limits::default()), &InferenceRequest::default(), text).ok();
            inferred.map(|result| {
                compile_schema(&result.schema).unwrap_or_else(|| panic!("{} is invalid", result.schema))
            })
        }
    };
    let Some(schema) = schema else { return };
    for (name, language) in Language::ALL {
        // The SQL importer treats this character as an undecodable byte.
        if let Ok(exported) = export_schema(&schema, DEFAULT_SCHEMA_NAME, language, &options)
            && !exported.text.contains(char::REPLACEMENT_CHARACTER)
        {
            let imported = import_schema(exported.text.as_bytes(), language, &options);
            assert!(imported.is_ok(), "the exported {name} does not import: {imported:?}\n{}", exported.text);
        }
    }
});
