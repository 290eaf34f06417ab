//! Lists and watches as JSON, which every kind has.

use http::HeaderMap;
use kube::core::{ListMeta, WatchEvent};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    reply::{Reply, SMALL_BUFFER},
    versioned::{Encoded, Versioned},
};
use crate::cluster::failure::Failure;

/// An object of any kind, of which only the version is read.
#[derive(Deserialize)]
pub(crate) struct Metadata {
    metadata: Version,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    resource_version: Option<String>,
}

impl Versioned for Metadata {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl<T: Versioned + DeserializeOwned> Encoded for T {
    type Metadata = Metadata;

    fn ask_for(_: &mut HeaderMap) {}

    async fn page(reply: &mut Reply, mut visit: impl FnMut(T) + Send) -> Result<ListMeta, Failure> {
        let mut metadata = ListMeta::default();
        expect(reply, b'{').await?;
        while !take(reply, b'}').await? {
            let key: String = value(reply).await?;
            expect(reply, b':').await?;
            match key.as_str() {
                "metadata" => metadata = value(reply).await?,
                // An empty list of metadata has `null` in place of the array.
                "items" if take(reply, b'[').await? => {
                    while !take(reply, b']').await? {
                        visit(value(reply).await?);
                        take(reply, b',').await?;
                    }
                }
                _ => _ = value::<IgnoredAny>(reply).await?,
            }
            take(reply, b',').await?;
        }
        Ok(metadata)
    }

    async fn change(reply: &mut Reply) -> Result<Option<WatchEvent<T>>, Failure> {
        let mut searched = 0;
        loop {
            let text = reply.unparsed();
            if let Some(offset) = text[searched..].iter().position(|&byte| byte == b'\n') {
                let length = searched + offset + 1;
                let change = serde_json::from_slice(&text[..length]);
                reply.advance(length);
                return Ok(change.map_err(kube::Error::SerdeError)?);
            }
            searched = text.len();
            if !reply.follow().await {
                return Ok(None);
            }
        }
    }
}

/// Parses what has arrived, and starts again with twice as much if that ends too soon.
async fn value<T: DeserializeOwned>(reply: &mut Reply) -> Result<T, Failure> {
    loop {
        let mut values = serde_json::Deserializer::from_slice(reply.unparsed()).into_iter();
        match values.next() {
            Some(Ok(value)) => {
                reply.advance(values.byte_offset());
                return Ok(value);
            }
            Some(Err(error)) if !error.is_eof() => {
                return Err(kube::Error::SerdeError(error).into());
            }
            Some(Err(_)) | None => {}
        }
        let held = reply.unparsed().len();
        reply.fill(SMALL_BUFFER.max(2 * held)).await?;
        reply.peek(held + 1).await?;
    }
}

/// Passes over `mark` if it comes next.
async fn take(reply: &mut Reply, mark: u8) -> Result<bool, Failure> {
    loop {
        let next = reply.peek(1).await?[0];
        if !next.is_ascii_whitespace() {
            reply.advance(usize::from(next == mark));
            return Ok(next == mark);
        }
        reply.advance(1);
    }
}

async fn expect(reply: &mut Reply, mark: u8) -> Result<(), Failure> {
    let is_there = take(reply, mark).await?;
    is_there.then_some(()).ok_or_else(|| Failure::unanswered("the reply is not a list"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    impl Versioned for Value {
        fn resource_version(&self) -> Option<&str> {
            None
        }
    }

    async fn list(text: &str, frame: usize) -> Result<(Vec<Value>, Option<String>), Failure> {
        let (mut reply, mut items) = (Reply::of(text.as_bytes(), frame).await, Vec::new());
        let metadata = Value::page(&mut reply, |item| items.push(item)).await?;
        Ok((items, metadata.resource_version))
    }

    fn awkward_objects() -> Vec<Value> {
        let object = |length| json!({"n": -1.5e7, "no": null, "text": "é\"]}\u{1}".repeat(length)});
        (0..2_000).map(|n| n % 13).chain([SMALL_BUFFER, 0]).map(object).collect()
    }

    #[tokio::test]
    async fn a_list_reads_the_same_wherever_its_frames_end() {
        let items = awkward_objects();
        let page = json!({"items": items, "kind": "List", "metadata": {"resourceVersion": "7"}});
        for (text, frame) in [(format!("{page}"), 7), (format!("{page:#}\n"), 1021)] {
            assert_eq!(list(&text, frame).await, Ok((items.clone(), Some("7".into()))));
        }
        assert_eq!(list(r#"{"metadata":{},"items":null}"#, 1).await, Ok((vec![], None)));
    }

    #[tokio::test]
    async fn a_list_that_is_cut_short_or_is_no_list_fails() {
        let text = r#"{"metadata":{"resourceVersion":"7"},"items":[{"a":1},{"b":2}]}"#;
        for length in 0..text.len() {
            let failure = list(&text[..length], 5).await.unwrap_err();
            assert!(failure.says("cut short"), "{length}: {failure}");
        }
        assert!(list("<html>", 5).await.unwrap_err().says("not a list"));
    }

    #[tokio::test]
    async fn a_watch_gives_back_its_large_buffer_and_drops_half_a_change() {
        let objects = awkward_objects();
        let line = |object| format!("{{\"type\":\"ADDED\",\"object\":{object}}}\n");
        let text = objects.iter().map(line).collect::<String>() + "{\"type\":";
        let mut reply = Reply::of(text.as_bytes(), 1021).await;
        let (mut added, mut most_large_buffers) = (Vec::new(), 0);
        while let Some(WatchEvent::Added(object)) = Value::change(&mut reply).await.unwrap() {
            added.push(object);
            most_large_buffers = most_large_buffers.max(reply.holdings().1);
        }
        assert_eq!((added, most_large_buffers), (objects, 1));
        assert!(matches!(reply.holdings(), (..SMALL_BUFFER, 0)));
    }
}
