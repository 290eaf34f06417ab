//! Kubernetes objects from files, read as kubectl reads them.

mod documents;
mod envelope;
mod lines;
mod node;
mod object;
mod tidy;
mod yaml;

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use serde_json::Value;

use self::node::Node;
pub(crate) use self::{envelope::is_name, node::number, object::Object, tidy::to_yaml};
use crate::autoscaler::Autoscaler;

const MAX_MANIFEST_MIB: u64 = 64;
const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

/// The text of a file, or of standard input.
pub(crate) struct File {
    source: String,
    text: String,
}

impl File {
    pub(crate) fn read(path: &Path, limit_mib: u64) -> anyhow::Result<Self> {
        let file = Self::read_even_empty(path, limit_mib)?;
        ensure!(!file.text.trim().is_empty(), "{} is empty", file.source);
        Ok(file)
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// One at a time, so that a long list is never held whole.
    pub(crate) fn visit_objects(
        self,
        mut visit: impl FnMut(Object) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Self { source, text } = self;
        yaml::parse(&source, text, &mut |Node { value, lines }, lines_before| {
            visit(Object { value, source: source.clone(), lines, lines_before })
        })
    }

    fn read_even_empty(path: &Path, limit_mib: u64) -> anyhow::Result<Self> {
        let source = source_name(path);
        let text = read_text(path, limit_mib).with_context(|| format!("cannot read {source}"))?;
        Ok(Self { source, text })
    }
}

/// Reads every scaler and resizer in some files and directories, or in standard input for `-`. A path
/// with none is an error. Objects of other kinds go to `other`.
pub(crate) fn read_autoscalers(
    paths: &[PathBuf],
    mut other: impl FnMut(&Value),
) -> anyhow::Result<Vec<Autoscaler>> {
    let (mut autoscalers, mut settings) = (Vec::new(), crate::autoscaler::Settings::default());
    for path in paths {
        let before = autoscalers.len();
        read_manifests(path, |object| {
            let Some(autoscaler) = envelope::open(&object)? else {
                other(&object.value);
                return Ok(());
            };
            autoscalers.push(autoscaler);
            settings.add(&object.value["spec"])
        })?;
        ensure!(
            autoscalers.len() > before,
            "{} holds no ProportionalScaler or ProportionalResizer; `import` makes them from the \
             set-ups of older tools",
            source_name(path),
        );
    }
    Ok(autoscalers)
}

/// Visits the objects of a file or a directory. As in kubectl, that is the directory's own YAML and JSON
/// files, by name, and not those further down.
pub(crate) fn read_manifests(
    path: &Path,
    mut visit: impl FnMut(Object) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    if is_stdin(path) || !path.is_dir() {
        return File::read(path, MAX_MANIFEST_MIB)?.visit_objects(visit);
    }
    let files = manifests_in(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(!files.is_empty(), "{} has no .yaml, .yml or .json file", path.display());
    (files.iter()).try_for_each(|file| {
        File::read_even_empty(file, MAX_MANIFEST_MIB)?.visit_objects(&mut visit)
    })
}

/// Parses a document that is embedded in another. An empty one is null.
pub(crate) fn parse_value(source: &str, text: &str) -> anyhow::Result<Value> {
    let mut value = Value::Null;
    yaml::parse(source, text.into(), &mut |node, _| {
        value = node.value;
        Ok(())
    })?;
    Ok(value)
}

/// Refuses a scaler or a resizer that [`read_autoscalers`] would.
pub(crate) fn check(resource: &impl Serialize) -> anyhow::Result<Autoscaler> {
    let object = Object::unplaced("the result", serde_json::to_value(resource)?);
    envelope::open(&object)?.context("it is no scaler and no resizer")
}

pub(crate) fn source_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn manifests_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let is_manifest =
            path.extension().is_some_and(|ending| EXTENSIONS.iter().any(|&known| ending == known));
        files.extend((is_manifest && !path.is_dir()).then_some(path));
    }
    files.sort();
    Ok(files)
}

fn read_text(path: &Path, limit_mib: u64) -> anyhow::Result<String> {
    let limit = limit_mib << 20;
    let too_large = || format!("it is larger than the limit of {limit_mib} MiB");
    let input: Box<dyn Read> = if is_stdin(path) {
        Box::new(io::stdin().lock())
    } else {
        let file = fs::File::open(path)?;
        ensure!(file.metadata()?.len() <= limit, too_large());
        Box::new(file)
    };
    let mut input = input.take(limit + 1);
    let mut text = String::new();
    let read = (DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true))
        .build(&mut input)
        .read_to_string(&mut text);
    ensure!(input.limit() > 0, too_large());
    read?;
    Ok(text)
}
