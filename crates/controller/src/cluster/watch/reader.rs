//! Reading lists and watches one object at a time, so that no reply is ever held whole.

use std::{sync::Arc, time::Duration};

use futures::{Stream, StreamExt, TryStreamExt, stream};
use http_body_util::BodyExt;
use kube::{
    Client,
    client::Body,
    core::{ListMeta, WatchEvent},
};
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::cluster::{client::Streamed, failure::Failure};

/// What each reply may hold at any time. Few objects are larger.
const SMALL_BUFFER: usize = 64 * 1024;
/// How many replies may hold more at once. One huge object can match the selectors of a hundred
/// watches, and would otherwise arrive in all of them together.
const LARGE_BUFFERS: usize = 4;

/// Sends lists and watches. Its clones share one allowance of memory.
#[derive(Clone)]
pub(super) struct Reader {
    client: Client,
    /// How long a list may pause.
    patience: Duration,
    large_buffers: Arc<Semaphore>,
}

/// What one watch request brings.
pub(super) enum Arrival<T> {
    Headers,
    Change(WatchEvent<T>),
    /// Its connection keeps the buffers that it grew for such a change.
    LargeChange(WatchEvent<T>),
}

/// The body of a reply, as it arrives.
struct Reply {
    body: Body,
    buffer: Vec<u8>,
    /// How much of `buffer` has been parsed.
    parsed: usize,
    /// How many bytes after that are known to hold no line break.
    searched: usize,
    reader: Reader,
    large_buffer: Option<OwnedSemaphorePermit>,
}

impl Reader {
    pub(super) fn new(client: Client, patience: Duration) -> Self {
        Self { client, patience, large_buffers: Semaphore::new(LARGE_BUFFERS).into() }
    }

    /// It waits for ever if the server does.
    pub(super) fn watch<T: DeserializeOwned>(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> impl Stream<Item = Result<Arrival<T>, Failure>> + use<T> {
        let arrivals = stream::once(self.clone().open(request)).map_ok(|reply| {
            let changes = stream::try_unfold(reply, |mut reply| async {
                let Some(change) = reply.change().await? else { return Ok(None) };
                let is_large = reply.large_buffer.is_some();
                let arrival = if is_large { Arrival::LargeChange } else { Arrival::Change };
                Ok(Some((arrival(change), reply)))
            });
            stream::iter([Ok(Arrival::Headers)]).chain(changes)
        });
        arrivals.try_flatten()
    }

    /// Ends when the headers have come.
    async fn open(self, request: http::Request<Vec<u8>>) -> Result<Reply, Failure> {
        let mut request = request.map(Body::from);
        request.extensions_mut().insert(Streamed);
        let body = self.client.send(request).await?.into_body();
        let buffer = Vec::new();
        Ok(Reply { body, buffer, parsed: 0, searched: 0, reader: self, large_buffer: None })
    }

    /// Gives each object of one page of a list to `visit`.
    pub(super) async fn page<T: DeserializeOwned>(
        &self,
        request: http::Request<Vec<u8>>,
        mut visit: impl FnMut(T),
    ) -> Result<ListMeta, Failure> {
        let mut reply = self.clone().open(request).await?;
        let mut metadata = ListMeta::default();
        reply.expect(b'{').await?;
        while !reply.take(b'}').await? {
            let key: String = reply.value().await?;
            reply.expect(b':').await?;
            match key.as_str() {
                "metadata" => metadata = reply.value().await?,
                // An empty list of metadata has `null` in place of the array.
                "items" if reply.take(b'[').await? => {
                    while !reply.take(b']').await? {
                        visit(reply.value().await?);
                        reply.take(b',').await?;
                    }
                }
                _ => _ = reply.value::<IgnoredAny>().await?,
            }
            reply.take(b',').await?;
        }
        // A connection is used again only if its reply has been read to the end.
        reply.fill(usize::MAX).await?;
        Ok(metadata)
    }
}

impl Reply {
    /// The next change of a watch, or `None` at its end.
    async fn change<T: DeserializeOwned>(&mut self) -> Result<Option<WatchEvent<T>>, Failure> {
        loop {
            let unsearched = &self.unparsed()[self.searched..];
            if let Some(offset) = unsearched.iter().position(|&byte| byte == b'\n') {
                let length = self.searched + offset + 1;
                let change = serde_json::from_slice(&self.unparsed()[..length]);
                (self.parsed, self.searched) = (self.parsed + length, 0);
                return Ok(change.map_err(kube::Error::SerdeError)?);
            }
            self.searched = self.unparsed().len();
            self.make_room().await;
            // A broken connection loses nothing: the next watch starts after the last whole change.
            if !self.receive().await.unwrap_or(false) {
                return Ok(None);
            }
        }
    }

    /// Parses what has arrived, and starts again with twice as much if that ends too soon.
    async fn value<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        loop {
            let mut values = serde_json::Deserializer::from_slice(self.unparsed()).into_iter();
            match values.next() {
                Some(Ok(value)) => {
                    self.parsed += values.byte_offset();
                    return Ok(value);
                }
                Some(Err(error)) if !error.is_eof() => {
                    return Err(kube::Error::SerdeError(error).into());
                }
                Some(Err(_)) | None => {}
            }
            self.wait_for_more().await?;
        }
    }

    /// Passes over `mark` if it comes next.
    async fn take(&mut self, mark: u8) -> Result<bool, Failure> {
        loop {
            self.parsed = self.buffer.len() - self.unparsed().trim_ascii_start().len();
            if let Some(&next) = self.unparsed().first() {
                self.parsed += usize::from(next == mark);
                return Ok(next == mark);
            }
            self.wait_for_more().await?;
        }
    }

    async fn expect(&mut self, mark: u8) -> Result<(), Failure> {
        let is_there = self.take(mark).await?;
        is_there.then_some(()).ok_or_else(|| Failure::unanswered("the reply is not a list"))
    }

    async fn wait_for_more(&mut self) -> Result<(), Failure> {
        let held = self.unparsed().len();
        self.fill(SMALL_BUFFER.max(2 * held)).await?;
        let has_grown = self.unparsed().len() > held;
        has_grown.then_some(()).ok_or_else(|| Failure::unanswered("the list was cut short"))
    }

    /// Receives until `length` bytes wait to be parsed, or the reply has ended.
    async fn fill(&mut self, length: usize) -> Result<(), Failure> {
        while self.unparsed().len() < length {
            self.make_room().await;
            let received = timeout(self.reader.patience, self.receive()).await;
            if !received.map_err(|_| Failure::unanswered("the list went silent"))?? {
                break;
            }
        }
        Ok(())
    }

    async fn make_room(&mut self) {
        self.buffer.drain(..std::mem::take(&mut self.parsed));
        if self.buffer.len() < SMALL_BUFFER {
            self.large_buffer.take().inspect(|_| self.buffer.shrink_to_fit());
        } else if self.large_buffer.is_none() {
            self.large_buffer = self.reader.large_buffers.clone().acquire_owned().await.ok();
        }
    }

    /// Returns false at the end of the reply.
    async fn receive(&mut self) -> Result<bool, Failure> {
        let Some(frame) = self.body.frame().await.transpose()? else { return Ok(false) };
        self.buffer.extend_from_slice(&frame.into_data().unwrap_or_default());
        Ok(true)
    }

    fn unparsed(&self) -> &[u8] {
        &self.buffer[self.parsed..]
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use bytes::Bytes;
    use http_body_util::StreamBody;
    use hyper::body::Frame;
    use serde_json::{Value, json};

    use super::*;

    /// Answers each request with `text`, in frames of this size.
    fn reader(text: &str, frame: usize) -> Reader {
        let frames: Vec<_> = text.as_bytes().chunks(frame).map(Bytes::copy_from_slice).collect();
        let server = tower::service_fn(move |_| {
            let frames = frames.clone().into_iter().map(Frame::data).map(Ok::<_, Infallible>);
            let body = StreamBody::new(futures::stream::iter(frames));
            std::future::ready(Ok::<_, Infallible>(http::Response::new(body)))
        });
        Reader::new(Client::new(server, "default"), Duration::from_secs(60))
    }

    async fn list(text: &str, frame: usize) -> Result<(Vec<Value>, Option<String>), Failure> {
        let mut items = Vec::new();
        let reader = reader(text, frame);
        let metadata = reader.page(Default::default(), |item| items.push(item)).await?;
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
        let reader = reader(&(objects.iter().map(line).collect::<String>() + "{\"type\":"), 1021);
        let mut reply = reader.clone().open(Default::default()).await.unwrap();
        let (mut added, mut fewest_left) = (Vec::<Value>::new(), LARGE_BUFFERS);
        while let Some(WatchEvent::Added(object)) = reply.change().await.unwrap() {
            added.push(object);
            fewest_left = fewest_left.min(reader.large_buffers.available_permits());
        }
        assert_eq!((added, fewest_left), (objects, LARGE_BUFFERS - 1));
        assert_eq!(reader.large_buffers.available_permits(), LARGE_BUFFERS);
        assert!(reply.buffer.capacity() < SMALL_BUFFER);
    }
}
