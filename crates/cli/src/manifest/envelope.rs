//! The API server's checks on everything around the spec of a scaler or a resizer.

use std::sync::LazyLock;

use kube::core::{ApiResource, ObjectMeta};
use proportional_scaler_api::{self as api, InvalidSpec, resizer};
use regex_lite::Regex;
use serde_json::Value;

use super::object::Object;
use crate::{
    autoscaler::{Autoscaler, Spec},
    output,
};

const TOP_LEVEL: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// A kind this few edits from ours is a slip, not another resource.
const NEAR_MISS_EDITS: usize = 2;

const SUBDOMAIN: &str = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*";
const WORD: &str = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?";

static NAME: LazyLock<Form> = LazyLock::new(|| {
    Form::new(SUBDOMAIN, "a name: up to 253 lower-case letters, digits, '-' and '.'")
});
static NAMESPACE: LazyLock<Form> = LazyLock::new(|| {
    let pattern = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
    Form::new(pattern, "a namespace: up to 63 lower-case letters, digits and '-'")
});
static KEY: LazyLock<Form> = LazyLock::new(|| {
    let rule =
        "a key: an optional DNS prefix and '/', then up to 63 letters, digits, '-', '_' and '.'";
    Form::new(&format!("({SUBDOMAIN}/)?{WORD}"), rule)
});
static LABEL_VALUE: LazyLock<Form> = LazyLock::new(|| {
    Form::new(&format!("({WORD})?"), "a label's value: up to 63 letters, digits, '-', '_' and '.'")
});
static KINDS: LazyLock<[Kind; 2]> = LazyLock::new(|| {
    [
        Kind::new(api::scaler::api_resource(), &api::scaler::crd(), |spec| {
            Ok(Spec::Scaler(api::scaler::Spec::parse(spec)?.into()))
        }),
        Kind::new(resizer::api_resource(), &resizer::crd(), |spec| {
            Ok(Spec::Resizer(resizer::Spec::parse(spec)?.into()))
        }),
    ]
});

/// One of our two kinds.
struct Kind {
    resource: ApiResource,
    schema: Value,
    parse: fn(Value) -> Result<Spec, InvalidSpec>,
}

impl Kind {
    fn new(
        resource: ApiResource,
        crd: &Value,
        parse: fn(Value) -> Result<Spec, InvalidSpec>,
    ) -> Self {
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        Self { resource, schema: schema.clone(), parse }
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    NAME.pattern.is_match(text)
}

/// Null for a kind that is not ours.
pub(super) fn schema_of(kind: &str) -> &'static Value {
    KINDS.iter().find(|ours| ours.resource.kind == kind).map_or(&Value::Null, |ours| &ours.schema)
}

/// `None` for an object that is not ours.
pub(super) fn open(object: &Object) -> anyhow::Result<Option<Autoscaler>> {
    let Some(kind) = kind_of(object)? else { return Ok(None) };
    object.repeated_keys().into_iter().for_each(output::warn);
    let mut keys = object.value.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    let unknown = (keys.find(|key| !TOP_LEVEL.contains(key)).map(str::to_owned)).or_else(|| {
        unknown_field(&object.value["status"], &kind.schema["properties"]["status"], "status")
    });
    if let Some(field) = unknown {
        return Err(object.error(&field, "unknown field; check its spelling and indentation"));
    }
    let metadata = metadata(object)?;
    check_metadata(object, &metadata)?;
    let name = (metadata.name.filter(|name| !name.is_empty()))
        .ok_or_else(|| object.error("metadata.name", "is missing"))?;
    NAME.check(object, "metadata.name", &name)?;
    let namespace = metadata.namespace.filter(|namespace| !namespace.is_empty());
    namespace.iter().try_for_each(|name| NAMESPACE.check(object, "metadata.namespace", name))?;

    if object.value["spec"].is_null() {
        return Err(object.error("spec", "is missing"));
    }
    let spec = (kind.parse)(object.value["spec"].clone())
        .map_err(|invalid| object.error(&invalid.field, with_remedy(invalid.problem)))?;
    Ok(Some(Autoscaler { name, namespace, spec }))
}

/// A near miss of our `kind` or `apiVersion` is an error, so that a typo is not skipped as some other
/// resource.
fn kind_of(object: &Object) -> anyhow::Result<Option<&'static Kind>> {
    let text = |field| object.value[field].as_str().unwrap_or_default();
    let (api_version, name) = (text("apiVersion"), text("kind"));
    let resembles = |text: &str, ours: &str| {
        text.len().abs_diff(ours.len()) <= NEAR_MISS_EDITS
            && strsim::levenshtein(&text.to_lowercase(), &ours.to_lowercase()) <= NEAR_MISS_EDITS
    };
    let wrong = |field, ours: &str| {
        Err(object.error(field, format_args!("must be {ours}, not {:?}", text(field))))
    };

    let [Kind { resource: scaler, .. }, Kind { resource: resizer, .. }] = &*KINDS;
    let meant = KINDS.iter().find(|kind| resembles(name, &kind.resource.kind));
    let group = api_version.split('/').next().unwrap_or_default();
    if meant.is_none() && !resembles(group, &scaler.group) {
        return match ["apiVersion", "kind"].into_iter().find(|&field| text(field).is_empty()) {
            Some(field) => Err(object.error(field, "is missing; every Kubernetes object has one")),
            None => Ok(None),
        };
    }
    match meant {
        _ if api_version != scaler.api_version => wrong("apiVersion", &scaler.api_version),
        Some(kind) if name == kind.resource.kind => Ok(Some(kind)),
        Some(kind) => wrong("kind", &kind.resource.kind),
        None => wrong("kind", &format!("{} or {}", scaler.kind, resizer.kind)),
    }
}

fn metadata(object: &Object) -> anyhow::Result<ObjectMeta> {
    let mut written = object.value["metadata"].clone();
    if written.is_null() {
        return Err(object.error("metadata", "is missing"));
    }
    for map in ["labels", "annotations"] {
        let entries = written.get_mut(map).and_then(Value::as_object_mut).into_iter().flatten();
        entries.filter(|(_, value)| value.is_null()).for_each(|(_, value)| *value = "".into());
    }
    let mut unknown = None;
    let mut note = |path: serde_ignored::Path<'_>| _ = unknown.get_or_insert(dotted(&path));
    let parsed =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&written, &mut note));
    let metadata = parsed.map_err(|error| {
        let field = format!("metadata.{}", error.path());
        object.error(field.trim_end_matches('.'), with_remedy(error.inner().to_string()))
    })?;
    match unknown {
        Some(field) => {
            Err(object.error(&field, "unknown field; check its spelling and indentation"))
        }
        None => Ok(metadata),
    }
}

fn dotted(path: &serde_ignored::Path<'_>) -> String {
    use serde_ignored::Path;
    match path {
        Path::Root => "metadata".into(),
        Path::Seq { parent, index } => format!("{}[{index}]", dotted(parent)),
        Path::Map { parent, key } => format!("{}.{key}", dotted(parent)),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => dotted(parent),
    }
}

fn check_metadata(object: &Object, metadata: &ObjectMeta) -> anyhow::Result<()> {
    if let Some(prefix) = metadata.generate_name.as_ref().filter(|prefix| !prefix.is_empty()) {
        NAME.check(object, "metadata.generateName", prefix.trim_end_matches('-'))?;
    }
    for (key, value) in metadata.labels.iter().flatten() {
        let field = format!("metadata.labels.{key}");
        KEY.check(object, &field, key)?;
        LABEL_VALUE.check(object, &field, value)?;
    }
    let mut annotation_bytes = 0;
    for (key, value) in metadata.annotations.iter().flatten() {
        KEY.check(object, &format!("metadata.annotations.{key}"), &key.to_ascii_lowercase())?;
        annotation_bytes += key.len() + value.len();
    }
    if annotation_bytes > MAX_ANNOTATION_BYTES {
        return Err(object.error("metadata.annotations", "must be at most 256 KiB in all"));
    }
    for (index, finalizer) in metadata.finalizers.iter().flatten().enumerate() {
        KEY.check(object, &format!("metadata.finalizers[{index}]"), finalizer)?;
    }
    let mut controllers = 0;
    for (index, owner) in metadata.owner_references.iter().flatten().enumerate() {
        let field = format!("metadata.ownerReferences[{index}]");
        if [&owner.api_version, &owner.kind, &owner.name, &owner.uid].contains(&&String::new()) {
            return Err(object.error(&field, "needs apiVersion, kind, name and uid"));
        }
        controllers += usize::from(owner.controller == Some(true));
        if controllers > 1 {
            return Err(object.error(&field, "only one owner may be the controller"));
        }
    }
    Ok(())
}

fn unknown_field(value: &Value, schema: &Value, path: &str) -> Option<String> {
    if let Value::Array(items) = value {
        let mut items = items.iter().enumerate();
        return items
            .find_map(|(i, item)| unknown_field(item, &schema["items"], &format!("{path}[{i}]")));
    }
    let known = schema["properties"].as_object()?;
    value.as_object()?.iter().find_map(|(key, field)| {
        let path = format!("{path}.{key}");
        known.get(key).map_or(Some(path.clone()), |schema| unknown_field(field, schema, &path))
    })
}

/// Quotes decide a value's type, which surprises: bare, `on` and `1.30` are not text.
fn with_remedy(problem: String) -> String {
    let Some((given, expected)) = problem.rsplit_once(", expected ") else { return problem };
    let expected = match expected {
        "f64" => "a number",
        "i32" => "a whole number within 32 bits",
        "i64" => "a whole number",
        other => other,
    };
    let remedy = match given.strip_prefix("invalid type: ") {
        Some(given) if expected == "a string" && given.ends_with('`') => "; put it in quotes",
        Some(given)
            if given.starts_with("string")
                && (expected == "a boolean" || expected.contains("number")) =>
        {
            "; remove the quotes, or any unit"
        }
        _ => "",
    };
    format!("{given}, expected {expected}{remedy}")
}

/// The form that a piece of text must have.
struct Form {
    pattern: Regex,
    rule: &'static str,
}

impl Form {
    fn new(pattern: &str, rule: &'static str) -> Self {
        Self { pattern: Regex::new(&format!("^{pattern}$")).expect("a constant pattern"), rule }
    }

    fn check(&self, object: &Object, field: &str, text: &str) -> anyhow::Result<()> {
        // The patterns bound every part but a DNS name.
        if text.split('/').all(|part| part.len() <= 253) && self.pattern.is_match(text) {
            return Ok(());
        }
        Err(object.error(field, format_args!("\"{text:.80}\" is not {}", self.rule)))
    }
}
