//! The source keeps its layers, and no files import each other in a circle.

#![expect(clippy::unwrap_used, reason = "a test's helpers may panic too")]

mod imports;

use std::collections::BTreeSet;

use self::imports::{Imports, Module};

/// From the top down. Those on one level may not use each other either.
const CONTROLLER_LAYERS: [&[&str]; 8] = [
    &["reconcile"],
    &["scaler", "resizer"],
    &["kind"],
    &["target"],
    &["report"],
    &["observe"],
    &["cluster"],
    &["telemetry"],
];

#[test]
fn each_layer_of_the_controller_uses_only_those_below_it() {
    let level = |module: &Module| {
        let folder = module.first()?.as_str();
        CONTROLLER_LAYERS.iter().position(|layers| layers.contains(&folder))
    };
    let imports = imports::of_crate("controller");
    let pairs = imports.iter().flat_map(|(user, used)| used.iter().map(move |used| (user, used)));
    let between_layers: Vec<_> = pairs
        .filter(|(user, used)| user.first() != used.first())
        .filter_map(|(user, used)| Some((user, used, level(user)? < level(used)?)))
        .collect();
    assert!(between_layers.len() > 50, "too few imports were found: {between_layers:?}");
    for (user, used, goes_down) in between_layers {
        assert!(goes_down, "{} uses {}", user.join("::"), used.join("::"));
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut circles = Vec::new();
    for name in ["scaling-core", "api", "controller", "cli"] {
        let imports = imports::of_crate(name);
        let mut cleared = BTreeSet::new();
        for module in imports.keys() {
            find_circles(&imports, &mut vec![module], &mut cleared, &mut |circle| {
                let files: Vec<_> = circle.iter().map(|it| format!("/{}", it.join("/"))).collect();
                circles.push(format!("{name}: {}", files.join(" -> ")));
            });
        }
    }
    assert!(circles.is_empty(), "the last file of each imports the first:\n{}", circles.join("\n"));
}

fn find_circles<'a>(
    imports: &'a Imports,
    trail: &mut Vec<&'a Module>,
    cleared: &mut BTreeSet<&'a Module>,
    found: &mut impl FnMut(&[&Module]),
) {
    let last = *trail.last().unwrap();
    if !cleared.insert(last) {
        return;
    }
    for used in &imports[last] {
        if let Some(start) = trail.iter().position(|module| *module == used) {
            found(&trail[start..]);
        } else {
            trail.push(used);
            find_circles(imports, trail, cleared, found);
            trail.pop();
        }
    }
}
