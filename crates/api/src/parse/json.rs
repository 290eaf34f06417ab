//! From JSON to a typed spec.

use kube::{CustomResourceExt, core::object::HasSpec};
use serde::de::DeserializeOwned;
use serde_ignored::Path;
use serde_json::{Value, value::RawValue};

use super::{FieldPath, InvalidSpec};
use crate::crd;

/// One process serves every namespace, and parsed JSON can take a hundred times its bytes.
const MAX_SPEC_KIB: usize = 64;

pub(crate) fn from_raw(spec: &RawValue) -> Result<Value, InvalidSpec> {
    check_length(spec.get())?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(spec.get()))
        .map_err(misfit)
}

/// Reads the `spec` of a `K`, naming the field that does not fit.
///
/// The types pass over unknown fields, so that a program can list objects of a later release. Here
/// they are refused, so that none silently does nothing.
pub(crate) fn deserialize<K>(mut spec: Value) -> Result<K::Spec, InvalidSpec>
where
    K: CustomResourceExt + HasSpec<Spec: DeserializeOwned>,
{
    normalize(&mut spec);
    check_length(&spec.to_string())?;
    let mut first_unknown = None;
    let mut note = |path: Path<'_>| {
        first_unknown.get_or_insert_with(|| unknown_field(&path, &crd::spec_schema::<K>()));
    };
    let read = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(spec, &mut note));
    // A misspelt field is the cause of the missing one.
    first_unknown.map_or(Ok(()), Err)?;
    read.map_err(misfit)
}

fn misfit(error: serde_path_to_error::Error<serde_json::Error>) -> InvalidSpec {
    match error.path().to_string().as_str() {
        "." => FieldPath::spec().invalid(error.inner()),
        path => FieldPath::spec().child(path).invalid(error.inner()),
    }
}

fn check_length(json: &str) -> Result<(), InvalidSpec> {
    let kib = json.len().div_ceil(1024);
    if kib > MAX_SPEC_KIB {
        return Err(FieldPath::spec().invalid(format_args!(
            "takes {kib} KiB as JSON, and the limit is {MAX_SPEC_KIB} KiB; shorten its longest lists"
        )));
    }
    Ok(())
}

fn unknown_field(path: &Path<'_>, spec_schema: &Value) -> InvalidSpec {
    let parent = if let Path::Map { parent, .. } = path { parent } else { path };
    let known = locate(parent, spec_schema).1["properties"].as_object().into_iter().flatten();
    let known: Vec<_> = known.map(|(name, _)| name.as_str()).collect();
    let problem = format!("unknown field; the fields here are {}", known.join(", "));
    locate(path, spec_schema).0.invalid(problem)
}

/// The field at `path`, and its schema.
fn locate<'a>(path: &Path<'_>, spec_schema: &'a Value) -> (FieldPath, &'a Value) {
    match path {
        Path::Root => (FieldPath::spec(), spec_schema),
        Path::Seq { parent, index } => {
            let (list, schema) = locate(parent, spec_schema);
            (list.item(*index), &schema["items"])
        }
        Path::Map { parent, key } => {
            let (map, schema) = locate(parent, spec_schema);
            let field = schema["properties"].get(key);
            (map.child(key), field.unwrap_or(&schema["additionalProperties"]))
        }
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => locate(parent, spec_schema),
    }
}

/// As on the way through kubectl and the API server: a null field is absent, and 2.0 is 2.
fn normalize(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(normalize);
        }
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 9e18) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}
