//! What our requests have in common.

use json_patch::{AddOperation, PatchOperation, TestOperation, jsonptr::PointerBuf};
use kube::api::{ListParams, Patch, PatchParams, PostParams};
use serde_json::Value;

/// Our field manager, and the source of our events.
pub(crate) const NAME: &str = "proportional-scaler";

const UID: &[&str] = &["metadata", "uid"];

/// Reads one object with the verb `list`, which its watch needs anyway.
pub(crate) fn by_name(name: &str) -> ListParams {
    ListParams::default().fields(&format!("metadata.name={name}"))
}

pub(crate) fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(NAME.into()), ..PatchParams::default() }
}

pub(crate) fn post_params() -> PostParams {
    PostParams { field_manager: Some(NAME.into()), ..PostParams::default() }
}

/// Sets a field, but only in the object with this uid and, if given, only from the `expected`
/// value. The API server answers 422 otherwise. `null` expects the field to be absent.
pub(crate) fn json_patch(
    uid: &str,
    field: &[&str],
    expected: Option<Value>,
    value: Value,
) -> Patch<()> {
    let mut operations = vec![test(UID, uid.into())];
    operations.extend(expected.map(|expected| test(field, expected)));
    operations.push(PatchOperation::Add(AddOperation { path: pointer(field), value }));
    Patch::Json(json_patch::Patch(operations))
}

/// Changes nothing in the object with this uid, but goes through admission as an update.
pub(crate) fn empty_patch(uid: &str) -> Patch<()> {
    Patch::Json(json_patch::Patch(vec![test(UID, uid.into())]))
}

fn test(field: &[&str], value: Value) -> PatchOperation {
    PatchOperation::Test(TestOperation { path: pointer(field), value })
}

fn pointer(field: &[&str]) -> PointerBuf {
    PointerBuf::from_tokens(field.iter().copied())
}
