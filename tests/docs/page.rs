//! Markdown pages, read as GitHub reads them.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::files;

/// A piece of a page, and the line that it starts on.
pub(crate) struct Excerpt {
    pub(crate) line: usize,
    pub(crate) text: String,
}

#[derive(Default)]
pub(crate) struct Page {
    pub(crate) anchors: Vec<String>,
    /// The destinations of links and images.
    pub(crate) links: Vec<Excerpt>,
    pub(crate) yaml_blocks: Vec<Excerpt>,
    /// The shell commands of each section, by its anchor.
    pub(crate) scripts: BTreeMap<String, String>,
}

impl Page {
    fn parse(markdown: &str) -> Self {
        let mut page = Self::default();
        let mut events = Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter();
        // A heading's text is gathered on the way, since a link may be part of it.
        let mut heading = String::new();
        while let Some((event, span)) = events.next() {
            let excerpt =
                |text| Excerpt { line: markdown[..span.start].matches('\n').count() + 1, text };
            match event {
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(text) | Event::Code(text) => heading.push_str(&text),
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&heading),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(excerpt(dest_url.into_string()));
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    let lines = events.by_ref().map_while(|(event, _)| match event {
                        Event::Text(text) => Some(text.into_string()),
                        _ => None,
                    });
                    let code = lines.collect();
                    match (&*language, page.anchors.last()) {
                        ("yaml" | "yml", _) => page.yaml_blocks.push(excerpt(code)),
                        ("sh", Some(anchor)) => {
                            page.scripts.entry(anchor.clone()).or_default().push_str(&code);
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        page
    }

    /// GitHub's rule: lower case, no punctuation, hyphens for spaces, and a number for a repeat.
    fn add_anchor(&mut self, heading: &str) {
        let mut slug = heading.to_lowercase().replace(' ', "-");
        slug.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        let mut anchor = slug.clone();
        let mut repeats = 0;
        while self.anchors.contains(&anchor) {
            repeats += 1;
            anchor = format!("{slug}-{repeats}");
        }
        self.anchors.push(anchor);
    }
}

/// Every page under a folder, by its path.
pub(crate) fn pages(root: &Path) -> BTreeMap<PathBuf, Page> {
    let read = |path: PathBuf| {
        let page = Page::parse(&fs::read_to_string(&path).expect("the page is UTF-8"));
        (path, page)
    };
    files(root, "md").into_iter().map(read).collect()
}
