//! The version of an image or a chart.

/// From a tag such as `v1.8.10-build20240124`.
pub(crate) fn of_image(tag: &str) -> Option<[u32; 3]> {
    let mut numbers = tag.trim_start_matches('v').split(['.', '-', '+', '_', '@']).map(str::parse);
    Some([numbers.next()?.ok()?, numbers.next()?.ok()?, numbers.next()?.ok()?])
}

/// The major and minor version, if a constraint such as `3.10.0`, `3.10.x` or `~3.10` allows only one.
pub(crate) fn pinned_by(constraint: &str) -> Option<[u32; 2]> {
    let version = constraint.trim().trim_start_matches(['=', '~', 'v']);
    let mut numbers = version.split('.').map(str::parse);
    let minor = [numbers.next()?.ok()?, numbers.next()?.ok()?];
    (!version.contains([' ', ',', '|'])).then_some(minor)
}
