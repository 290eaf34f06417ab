//! A trace's own text, in comparisons and in messages.

/// `Memory Used` and `memory_used` are `memory-used`.
pub(super) fn same_name(a: &str, b: &str) -> bool {
    let plain =
        |byte: u8| if matches!(byte, b' ' | b'_') { b'-' } else { byte.to_ascii_lowercase() };
    a.trim().bytes().map(plain).eq(b.trim().bytes().map(plain))
}

/// The input's own text, made safe and short enough for a message.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}
