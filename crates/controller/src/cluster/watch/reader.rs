//! Reading lists and watches one object at a time, so that no reply is ever held whole.

use std::{sync::Arc, time::Duration};

use futures::{Stream, StreamExt, TryStreamExt, stream};
use kube::{
    Client,
    client::Body,
    core::{ListMeta, WatchEvent},
};
use tokio::sync::Semaphore;

use super::{
    reply::{LARGE_BUFFERS, Reply},
    versioned::Encoded,
};
use crate::cluster::{client::Streamed, failure::Failure};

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

impl Reader {
    pub(super) fn new(client: Client, patience: Duration) -> Self {
        Self { client, patience, large_buffers: Semaphore::new(LARGE_BUFFERS).into() }
    }

    /// It waits for ever if the server does.
    pub(super) fn watch<T: Encoded>(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> impl Stream<Item = Result<Arrival<T>, Failure>> + use<T> {
        let arrivals = stream::once(Box::pin(self.clone().open::<T>(request))).map_ok(|reply| {
            let changes = stream::try_unfold(reply, |mut reply| async {
                let Some(change) = T::change(&mut reply).await? else { return Ok(None) };
                let is_large = reply.has_large_buffer();
                let arrival = if is_large { Arrival::LargeChange } else { Arrival::Change };
                Ok(Some((arrival(change), reply)))
            });
            stream::iter([Ok(Arrival::Headers)]).chain(changes)
        });
        arrivals.try_flatten()
    }

    /// Gives each object of one page of a list to `visit`.
    pub(super) async fn page<T: Encoded>(
        &self,
        request: http::Request<Vec<u8>>,
        visit: impl FnMut(T) + Send,
    ) -> Result<ListMeta, Failure> {
        let mut reply = self.clone().open::<T>(request).await?;
        let metadata = T::page(&mut reply, visit).await?;
        // A connection is used again only if its reply has been read to the end.
        reply.fill(usize::MAX).await?;
        Ok(metadata)
    }

    /// Ends when the headers have come.
    async fn open<T: Encoded>(self, request: http::Request<Vec<u8>>) -> Result<Reply, Failure> {
        let mut request = request.map(Body::from);
        request.extensions_mut().insert(Streamed);
        T::ask_for(request.headers_mut());
        let body = self.client.send(request).await?.into_body();
        Ok(Reply::new(body, self.patience, self.large_buffers))
    }
}
