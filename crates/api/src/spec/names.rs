//! The forms of names, as the schema and the parser both check them.

pub(crate) const MAX_NAME_LENGTH: usize = 253;
pub(crate) const MAX_LABEL_LENGTH: usize = 63;
/// A label's key is a DNS name, a slash and a word.
pub(crate) const MAX_KEY_LENGTH: usize = MAX_NAME_LENGTH + 1 + MAX_LABEL_LENGTH;
pub(crate) const NAME_PATTERN: &str =
    r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
pub(crate) const KIND_PATTERN: &str = r"^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$";
pub(crate) const API_VERSION_PATTERN: &str =
    r"^(v1|[a-z0-9]([-.a-z0-9]*[a-z0-9])?/[a-z]([-a-z0-9]*[a-z0-9])?)$";
