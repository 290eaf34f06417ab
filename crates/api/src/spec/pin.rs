//! What the pins of both kinds share.

use schemars::Schema;
use serde_json::json;

use super::names::MAX_LABEL_LENGTH;

pub(crate) fn end_of_a_pin(until: &mut Schema) {
    let rule = json!({
        "rule": "self < timestamp('9999-12-30T00:00:00Z')",
        "message": "is too far ahead; for a pin with no end, set until to null",
    });
    until.insert("format".into(), "date-time".into());
    until.insert("maxLength".into(), MAX_LABEL_LENGTH.into());
    until.insert("x-kubernetes-validations".into(), json!([rule]));
}
