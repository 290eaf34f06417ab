//! An amount of a resource, written as text or as a whole number.

use scaling_core::Quantity;
use serde_json::Value;

use super::{FieldPath, InvalidSpec};
use crate::spec::MAX_LABEL_LENGTH;

pub(crate) fn quantity(value: &Value, at: &FieldPath) -> Result<Quantity, InvalidSpec> {
    match value {
        Value::String(text) if text.len() <= MAX_LABEL_LENGTH => at.check(text.parse()),
        Value::Number(whole) if whole.is_i64() => at.check(whole.to_string().parse()),
        _ => Err(at.invalid("must be a whole number or a quantity, such as 8, 500m or 1.5Gi")),
    }
}
