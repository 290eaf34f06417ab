//! The body of a list or a watch, as it arrives. What has been parsed is not kept.

use std::{sync::Arc, time::Duration};

use bytes::{Buf, Bytes, BytesMut};
use http_body_util::BodyExt;
use kube::client::Body;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::cluster::failure::Failure;

/// What each reply may hold at any time. Few objects are larger.
pub(super) const SMALL_BUFFER: usize = 64 * 1024;
/// How many replies may hold more at once. One huge object can match the selectors of a hundred
/// watches, and would otherwise arrive in all of them together.
pub(super) const LARGE_BUFFERS: usize = 4;

pub(crate) struct Reply {
    body: Body,
    buffer: BytesMut,
    /// How long a list may pause.
    patience: Duration,
    large_buffers: Arc<Semaphore>,
    large_buffer: Option<OwnedSemaphorePermit>,
}

impl Reply {
    pub(super) fn new(body: Body, patience: Duration, large_buffers: Arc<Semaphore>) -> Self {
        Self { body, buffer: BytesMut::new(), patience, large_buffers, large_buffer: None }
    }

    pub(super) fn unparsed(&self) -> &[u8] {
        &self.buffer
    }

    /// Passes over so many bytes of [`Self::unparsed`].
    pub(super) fn advance(&mut self, length: usize) {
        self.buffer.advance(length);
    }

    /// The same, and returns them.
    pub(super) fn split_to(&mut self, length: usize) -> Bytes {
        self.buffer.split_to(length).freeze()
    }

    pub(super) fn has_large_buffer(&self) -> bool {
        self.large_buffer.is_some()
    }

    /// Receives more of a watch, and returns false at its end. A broken connection loses nothing: the
    /// next watch starts after the last whole change.
    pub(super) async fn follow(&mut self) -> bool {
        self.make_room().await;
        self.receive().await.unwrap_or(false)
    }

    /// Receives a list until `length` bytes wait to be parsed, or it has ended.
    pub(super) async fn fill(&mut self, length: usize) -> Result<(), Failure> {
        while self.unparsed().len() < length {
            self.make_room().await;
            let received = timeout(self.patience, self.receive()).await;
            if !received.map_err(|_| Failure::unanswered("the list went silent"))?? {
                break;
            }
        }
        Ok(())
    }

    /// The start of [`Self::unparsed`], once so much of a list is there.
    pub(super) async fn peek(&mut self, length: usize) -> Result<&[u8], Failure> {
        self.fill(length).await?;
        self.unparsed().get(..length).ok_or_else(|| Failure::unanswered("the list was cut short"))
    }

    async fn make_room(&mut self) {
        if self.buffer.len() < SMALL_BUFFER {
            // Most watches are quiet for most of the time, and then hold nothing.
            if self.large_buffer.take().is_some() || self.buffer.is_empty() {
                self.buffer = self.unparsed().into();
            }
        } else if self.large_buffer.is_none() {
            self.large_buffer = self.large_buffers.clone().acquire_owned().await.ok();
        }
    }

    /// Returns false at the end of the reply.
    async fn receive(&mut self) -> Result<bool, Failure> {
        let Some(frame) = self.body.frame().await.transpose()? else { return Ok(false) };
        self.buffer.extend_from_slice(&frame.into_data().unwrap_or_default());
        Ok(true)
    }
}

#[cfg(test)]
impl Reply {
    /// Brings `bytes` in frames of this size.
    pub(super) async fn of(bytes: &[u8], frame: usize) -> Self {
        use std::convert::Infallible;

        let frames: Vec<_> = bytes.chunks(frame).map(Bytes::copy_from_slice).collect();
        let server = tower::service_fn(move |_| {
            let frames = frames.clone().into_iter().map(hyper::body::Frame::data);
            let frames = futures::stream::iter(frames.map(Ok::<_, Infallible>));
            let body = http_body_util::StreamBody::new(frames);
            std::future::ready(Ok::<_, Infallible>(http::Response::new(body)))
        });
        let client = kube::Client::new(server, "default");
        let body = client.send(http::Request::new(Body::empty())).await.unwrap().into_body();
        Self::new(body, Duration::from_secs(60), Semaphore::new(LARGE_BUFFERS).into())
    }

    /// The bytes that it holds, and how many replies have a large buffer.
    pub(super) fn holdings(&mut self) -> (usize, usize) {
        // What has been parsed counts too.
        _ = self.buffer.try_reclaim(self.buffer.capacity() - self.buffer.len() + 1);
        (self.buffer.capacity(), LARGE_BUFFERS - self.large_buffers.available_permits())
    }
}
