//! Which file of a crate uses an item that is defined in which other.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{Item, UseTree, Visibility, visit::Visit};

/// A file, as its path below the crate's root.
pub(crate) type Module = Vec<String>;
pub(crate) type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// What one file names, apart from its tests.
#[derive(Default)]
struct File {
    children: Vec<String>,
    /// Each `use`, by the name that it brings into scope.
    uses: BTreeMap<String, Vec<String>>,
    /// What it imports all of.
    globs: Vec<Vec<String>>,
    items: BTreeSet<String>,
    paths: Vec<Vec<String>>,
    prefix: Vec<String>,
}

pub(crate) fn of_crate(name: &str) -> Imports {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
    let root = ["lib.rs", "main.rs"].map(|it| source.join(it)).into_iter().find(|it| it.exists());
    let mut files = BTreeMap::new();
    read(&source, &root.unwrap(), Module::new(), &mut files);
    let used_by = |module: &Module, file: &File| {
        let used = file.paths.iter().filter_map(|path| resolve(&files, module, path));
        used.filter(|used| used != module).collect()
    };
    files.iter().map(|(module, file)| (module.clone(), used_by(module, file))).collect()
}

fn read(folder: &Path, path: &Path, module: Module, files: &mut BTreeMap<Module, File>) {
    let mut file = File::default();
    file.visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
    for child in &file.children {
        let (folder, child) = (folder.join(child), [&module[..], &[child.into()]].concat());
        read(&folder, &folder.with_extension("rs"), child, files);
    }
    files.insert(module, file);
}

/// The file that defines what `path` names in `start`, through any re-export. `None` for an item of
/// another crate.
fn resolve(files: &BTreeMap<Module, File>, start: &Module, path: &[String]) -> Option<Module> {
    let mut module = start.clone();
    for (index, segment) in path.iter().enumerate() {
        let file = &files[&module];
        match (segment.as_str(), file.uses.get(segment)) {
            ("crate", _) => module.clear(),
            ("super", _) => drop(module.pop()),
            ("self", _) => {}
            _ if file.children.contains(segment) => module.push(segment.clone()),
            (_, Some(import)) if import[0] != *segment => {
                return resolve(files, &module, &[import, &path[index + 1..]].concat());
            }
            (_, Some(_)) => return None,
            (_, None) if index == 0 => return None,
            (_, None) if file.items.contains(segment) => return Some(module),
            (_, None) => {
                let mut globbed = file.globs.iter().filter_map(|it| resolve(files, &module, it));
                return globbed
                    .find(|it| files[it].items.contains(segment))
                    .or(Some(module.clone()));
            }
        }
    }
    // Naming a folder that one is in, as a prefix, uses nothing of it.
    Some(module).filter(|module| !start.starts_with(module))
}

impl File {
    fn import(&mut self, name: &syn::Ident, alias: &syn::Ident) {
        let mut path = self.prefix.clone();
        path.extend((name != "self").then(|| name.to_string()));
        let alias = if alias == "self" { path.last().unwrap().clone() } else { alias.to_string() };
        self.uses.insert(alias, path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for File {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Mod(it) if it.content.is_some() || it.ident == "tests" => return,
            Item::Mod(it) => return self.children.push(it.ident.to_string()),
            Item::Const(it) => Some(&it.ident),
            Item::Enum(it) => Some(&it.ident),
            Item::Fn(it) => Some(&it.sig.ident),
            Item::Struct(it) => Some(&it.ident),
            Item::Trait(it) => Some(&it.ident),
            Item::Type(it) => Some(&it.ident),
            _ => None,
        };
        self.items.extend(name.map(ToString::to_string));
        syn::visit::visit_item(self, item);
    }

    fn visit_use_tree(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                self.prefix.push(path.ident.to_string());
                self.visit_use_tree(&path.tree);
                self.prefix.pop();
            }
            UseTree::Group(group) => group.items.iter().for_each(|it| self.visit_use_tree(it)),
            UseTree::Name(name) => self.import(&name.ident, &name.ident),
            UseTree::Rename(rename) => self.import(&rename.ident, &rename.rename),
            UseTree::Glob(_) => {
                self.globs.push(self.prefix.clone());
                self.paths.push([&self.prefix[..], &["*".into()]].concat());
            }
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A single word may be a variable, and an imported one is counted at its `use`.
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// `pub(in path)` uses nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
