//! Names of objects, kinds and labels.

use super::{FieldPath, InvalidSpec, Syntax};
use crate::spec::{
    API_VERSION_PATTERN, KIND_PATTERN, MAX_KEY_LENGTH, MAX_LABEL_LENGTH, MAX_NAME_LENGTH,
    NAME_PATTERN,
};

pub(crate) static NAME: Syntax = Syntax::new(
    NAME_PATTERN,
    MAX_NAME_LENGTH,
    "an object's name, of lower-case letters, digits, '-' and '.'",
);
pub(crate) static KIND: Syntax =
    Syntax::new(KIND_PATTERN, MAX_LABEL_LENGTH, "a kind, such as StatefulSet");
pub(crate) static API_VERSION: Syntax =
    Syntax::new(API_VERSION_PATTERN, MAX_NAME_LENGTH, "an apiVersion, such as apps/v1");

static QUALIFIED_NAME: Syntax = Syntax::new(
    r"^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$",
    MAX_KEY_LENGTH,
    "a valid key: an optional DNS prefix and '/', then up to 63 letters, digits, '-', '_' and '.'",
);
pub(super) static LABEL_VALUE: Syntax = Syntax::new(
    r"^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$",
    MAX_LABEL_LENGTH,
    "a valid value: letters, digits, '-', '_' and '.', with a letter or digit at each end",
);

/// The key of a label or taint, or the name of a resource.
pub(crate) fn qualified_name(name: &str, at: &FieldPath) -> Result<(), InvalidSpec> {
    QUALIFIED_NAME.check(name, at)?;
    if name.find('/').is_some_and(|prefix| prefix > MAX_NAME_LENGTH) {
        let problem = format!("the part before '/' must be at most {MAX_NAME_LENGTH} characters");
        return Err(at.invalid(problem));
    }
    Ok(())
}
