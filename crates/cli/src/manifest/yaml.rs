//! From a file's text to its objects, within limits, and with errors that name their cause.

use std::{
    cell::{Cell, LazyCell},
    fmt::Display,
    rc::Rc,
};

use anyhow::anyhow;
use serde_json::Value;
use serde_saphyr::{
    DuplicateKeyPolicy, Error, MergeKeyPolicy, MessageFormatter, NonFiniteFloatPolicy, Options,
    UserMessageFormatter, budget::BudgetBreach,
};

use super::{
    documents::{self, Text},
    node::Node,
};

const MAX_DEPTH: usize = 100;
/// What aliases may copy in one file.
const MAX_COPIED_BYTES: usize = 32 << 20;
const MAX_COPIED_VALUES: usize = MAX_COPIED_BYTES / 32;

/// Takes an object, and the number of lines above the document that its own lines count from.
type Visit<'a> = dyn FnMut(Node, usize) -> anyhow::Result<()> + 'a;

/// Visits each document that is not empty. One with a list of `items` stands for those items.
pub(super) fn parse(source: &str, text: String, visit: &mut Visit<'_>) -> anyhow::Result<()> {
    // Checked first, because some conflicts are valid YAML.
    if let Some(above) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        return Err(anyhow!("{source}:{}: {MERGE_CONFLICT}", above + 1));
    }
    // With no alias, a file has about one value or byte of text for each of its bytes at most.
    let (values, bytes) = (text.len() + MAX_COPIED_VALUES, text.len() + MAX_COPIED_BYTES);
    let room = Rc::new(Cell::new(Room { values, bytes }));
    let mut lines_before = 0;
    for text in documents::split(text) {
        Document { source, text: &text, lines_before, room: &room }.read(visit)?;
        lines_before += text.matches('\n').count();
    }
    Ok(())
}

/// What is left of a file's budget.
#[derive(Clone, Copy)]
struct Room {
    values: usize,
    bytes: usize,
}

struct Document<'a> {
    source: &'a str,
    text: &'a Text,
    lines_before: usize,
    room: &'a Rc<Cell<Room>>,
}

/// The part of a list that tells what its items are.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListType {
    api_version: Value,
    kind: Value,
}

impl Document<'_> {
    fn read(&self, visit: &mut Visit<'_>) -> anyhow::Result<()> {
        // A list's kind may stand below its items, so finding it takes a pass of its own.
        let list = LazyCell::new(|| {
            serde_saphyr::from_str_with_options(self.text, self.options()).unwrap_or_default()
        });
        let mut visited = Ok(());
        let mut visit_item = |mut item: Node| {
            if item.value.get("kind").is_none() {
                ListType::label(&list, &mut item.value);
            }
            visited = self.emit(item, visit);
            visited.is_ok()
        };
        let room = Rc::clone(self.room);
        let options = self.options().with_budget_report(move |used| {
            room.update(|Room { values, bytes }| Room {
                values: values.saturating_sub(used.nodes),
                bytes: bytes.saturating_sub(used.total_scalar_bytes),
            });
        });
        let read =
            serde_saphyr::with_deserializer_from_str_with_options(self.text, options, |from| {
                Node::read(from, self.text, &mut visit_item)
            });
        visited?;
        let document = read.map_err(|error| self.explain(&error))?;
        if !(document.value.is_object() || document.value.is_null()) {
            let is_blank =
                |line: &&str| matches!(line.trim().get(..1), None | Some("#")) || *line == "---";
            let line = self.text.lines().take_while(is_blank).count() + 1;
            return Err(self.syntax_error(line, NO_OBJECT));
        }
        self.emit(document, visit)
    }

    fn emit(&self, mut node: Node, visit: &mut Visit<'_>) -> anyhow::Result<()> {
        let Some(items) = node.value.get_mut("items").and_then(Value::as_array_mut) else {
            return if node.value.is_null() { Ok(()) } else { visit(node, self.lines_before) };
        };
        let field = node.lines.fields.into_iter().rfind(|(key, _)| key == "items");
        let items = std::mem::take(items).into_iter().zip(field.unwrap_or_default().1.items);
        let list: ListType = serde_json::from_value(node.value)?;
        items.into_iter().try_for_each(|(mut value, lines)| {
            list.label(&mut value);
            self.emit(Node { value, lines }, visit)
        })
    }

    fn options(&self) -> Options {
        serde_saphyr::options! {
            legacy_octal_numbers: true,
            strict_booleans: true,
            ignore_binary_tag_for_string: true,
            duplicate_keys: DuplicateKeyPolicy::PassThrough,
            merge_keys: MergeKeyPolicy::AsOrdinary,
            non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
            emit_comments: false,
            with_snippet: false,
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_COPIED_VALUES },
            budget: serde_saphyr::budget! {
                max_depth: MAX_DEPTH,
                max_nodes: self.room.get().values,
                max_total_scalar_bytes: self.room.get().bytes,
                max_recorded_anchor_events: MAX_COPIED_VALUES,
                max_recorded_anchor_bytes: MAX_COPIED_BYTES,
                max_events: usize::MAX,
                max_aliases: usize::MAX,
                max_anchors: usize::MAX,
                max_merge_keys: usize::MAX,
                enforce_alias_anchor_ratio: false,
            },
        }
    }

    fn explain(&self, error: &Error) -> anyhow::Error {
        let line = error.location().map_or(1, |at| at.line() as usize);
        match error {
            Error::AliasError { error, .. } => self.explain(error),
            Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => {
                self.error(line, format_args!("nested deeper than {MAX_DEPTH} levels"))
            }
            Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => self.error(
                line,
                format_args!("aliases expand to more than {} MiB", MAX_COPIED_BYTES >> 20),
            ),
            Error::RecursiveReferencesRequireWeakTypes { .. } => {
                self.error(line, "an alias must follow the end of its anchor's value")
            }
            _ => {
                let problem = UserMessageFormatter.format_message(error);
                self.syntax_error(line, format_args!("not valid YAML or JSON: {problem}"))
            }
        }
    }

    /// The parser's own words seldom name the cause, which is often a line or two above.
    fn syntax_error(&self, line: usize, problem: impl Display) -> anyhow::Error {
        let nearby = (1..=line).zip(self.text.lines()).filter(|&(at, _)| at + 2 >= line);
        match nearby.filter_map(|(at, text)| Some((at, known_mistake(text)?))).last() {
            Some((at, mistake)) => self.error(at, mistake),
            None => self.error(line, problem),
        }
    }

    fn error(&self, line: usize, problem: impl Display) -> anyhow::Error {
        anyhow!("{}:{}: {problem}", self.source, self.lines_before + line)
    }
}

impl ListType {
    /// The API server leaves the kind out of the items of a `DeploymentList` and its like.
    fn label(&self, item: &mut Value) {
        let kind = self.kind.as_str().and_then(|kind| kind.strip_suffix("List"));
        if let (Some(kind), Value::Object(item)) = (kind.filter(|kind| !kind.is_empty()), item) {
            item.entry("kind").or_insert(kind.into());
            item.entry("apiVersion").or_insert(self.api_version.clone());
        }
    }
}

const NO_OBJECT: &str = "expected an object, as `-o yaml` prints, and found a list or plain text; \
    if this is the input of a tool such as Ansible or Terraform, give what the tool makes of it";
const MERGE_CONFLICT: &str = "this line marks a merge conflict; resolve the conflict first";

fn known_mistake(line: &str) -> Option<String> {
    let text = line.trim();
    if text.starts_with('#') {
        None
    } else if ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|mark| text.starts_with(mark))
    {
        Some(MERGE_CONFLICT.into())
    } else if text.contains("{{") || text.contains("{%") {
        Some(format!("`{text:.80}` is an unrendered template; render it first"))
    } else if text.starts_with("```") {
        Some("this is a Markdown fence; remove it".into())
    } else {
        line.contains('\u{a0}').then(|| "this line has a no-break space; use a plain one".into())
    }
}
