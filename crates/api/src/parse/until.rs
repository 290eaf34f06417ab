//! When a pin ends.

use jiff::Timestamp;

use super::{FieldPath, InvalidSpec};

pub(crate) fn until(
    text: Option<String>,
    at: &FieldPath,
) -> Result<Option<Timestamp>, InvalidSpec> {
    let Some(text) = text else { return Ok(None) };
    text.parse().map(Some).map_err(|_| {
        at.invalid(format_args!(
            "{text:?} is not a time with its offset from UTC, such as 2027-03-01T05:00:00Z, \
             before 9999-12-30; for a pin with no end, set until to null"
        ))
    })
}
