//! List-then-watch that retries for ever, and reports when its data may be stale.
//!
//! kube's `watcher` hides what we need to know: that a watch ended at once or went silent, and
//! whether an object was added or changed. It also starts a list again if one page is throttled.

mod check;
mod confirmation;
mod json;
mod monitor;
mod protobuf;
mod query;
mod reader;
mod reply;
mod versioned;

use std::{convert::Infallible, mem, pin::pin, sync::Arc, time::Duration};

use futures::{Stream, StreamExt, future::OptionFuture};
use http::StatusCode;
use kube::{Client, core::WatchEvent};
use tokio::{
    sync::{Semaphore, watch::Sender},
    time::{Instant, sleep, sleep_until, timeout},
};

use self::{
    check::{Checker, Position, Verdict},
    monitor::Monitor,
    reader::{Arrival, Reader},
    versioned::Encoded,
};
pub(crate) use self::{
    confirmation::Confirmation, json::Metadata, protobuf::Protobuf, query::Query,
    versioned::Versioned,
};
use super::{backoff::Backoff, failure::Failure};
use crate::{
    config::Timings,
    telemetry::{Metrics, WatchGauge},
};

/// A watch that stays open this long works, and has delivered what it had missed.
const PROOF_OF_LIFE: Duration = Duration::from_secs(1);
/// The server ends each watch at its timeout. One that is silent for this much longer is dead.
const SILENCE_MARGIN: Duration = Duration::from_secs(5);

/// There is a watch of pods for each resizer. After an outage all of them list at once, each with buffers
/// of its own, just when the API server has the nodes to list.
const OPTIONAL_LISTS: usize = 4;

pub(crate) enum Event<T> {
    /// A full list begins. Until it is done, it says nothing of what is absent.
    ListStarted,
    Listed(T),
    ListDone,
    Added(T),
    Modified(T),
    Deleted(T),
    /// Changes are being missed, until [`Self::CaughtUp`].
    Failed(Failure),
    CaughtUp,
}

impl<T> Event<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Event<U> {
        match self {
            Self::ListStarted => Event::ListStarted,
            Self::Listed(object) => Event::Listed(convert(object)),
            Self::ListDone => Event::ListDone,
            Self::Added(object) => Event::Added(convert(object)),
            Self::Modified(object) => Event::Modified(convert(object)),
            Self::Deleted(object) => Event::Deleted(convert(object)),
            Self::Failed(failure) => Event::Failed(failure),
            Self::CaughtUp => Event::CaughtUp,
        }
    }
}

/// Makes watches.
#[derive(Clone)]
pub(crate) struct Watcher {
    pub(crate) client: Client,
    pub(crate) timings: Timings,
    reader: Reader,
    optional_lists: Arc<Semaphore>,
    metrics: Arc<Metrics>,
}

pub(crate) struct Watch {
    watcher: Watcher,
    query: Query,
    is_optional: bool,
    starts_from_cache: bool,
    monitor: Monitor,
    backoff: Backoff,
    state: State,
    position: Sender<Position>,
    confirmation: Arc<Confirmation>,
    /// Whether the list worked and the watch was refused, as with the verb `list` but not `watch`.
    was_refused: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Starting,
    /// Until a watch has stayed open for [`PROOF_OF_LIFE`].
    Stale,
    /// Stale until a check has succeeded, however well the watch seems to work.
    Unconfirmed,
    CurrentSince(Instant),
}

/// How a watch request that the server did not refuse came to its end.
enum End {
    Expired,
    AtOnce,
    Silent,
}

impl Watcher {
    pub(crate) fn new(client: Client, timings: Timings, metrics: Arc<Metrics>) -> Self {
        let reader = Reader::new(client.clone(), timings.request_timeout);
        Self {
            client,
            timings,
            reader,
            optional_lists: Semaphore::new(OPTIONAL_LISTS).into(),
            metrics,
        }
    }

    /// Reports a watch that cannot start as unhealthy, until the result is dropped.
    pub(crate) fn report_missing(&self, resource: &str) -> WatchGauge {
        self.metrics.add_watch(resource)
    }

    /// An optional kind may be missing or forbidden without that being reported as a fault.
    pub(crate) fn watch(&self, query: Query, is_optional: bool) -> Watch {
        Watch {
            watcher: self.clone(),
            monitor: Monitor::new(&query, is_optional, self.metrics.clone()),
            query,
            is_optional,
            starts_from_cache: false,
            backoff: Backoff::new(self.timings.watch_backoff),
            state: State::Starting,
            position: Sender::default(),
            confirmation: Arc::default(),
            was_refused: false,
        }
    }
}

impl Watch {
    /// Has the watch compared with etcd whenever `confirmation` is asked for.
    pub(crate) fn granting(self, confirmation: Arc<Confirmation>) -> Self {
        Self { confirmation, ..self }
    }

    /// Takes the first list from the API server's cache, which spares etcd and half of the server's work.
    /// That list may be as far behind as any watch, so it suits only what is confirmed before a cut.
    /// Later lists come from etcd, so that the view never goes back.
    pub(crate) fn starting_from_cache(self) -> Self {
        Self { starts_from_cache: true, ..self }
    }

    /// Never returns.
    pub(crate) async fn run<T: Encoded>(mut self, mut emit: impl FnMut(Event<T>) + Send) {
        loop {
            self.attempt(&mut emit).await;
        }
    }

    /// Lists and then follows changes, until a failure calls for a new list. It reports the failure
    /// and backs off before it returns.
    pub(crate) async fn attempt<T: Encoded>(&mut self, emit: &mut (impl FnMut(Event<T>) + Send)) {
        let Err(failure) = self.list_and_follow(emit).await;
        self.back_off(failure, emit).await;
    }

    async fn list_and_follow<T: Encoded>(
        &mut self,
        emit: &mut (impl FnMut(Event<T>) + Send),
    ) -> Result<Infallible, Failure> {
        // A list is expensive, and wasted if the watch is refused again, so try the watch first.
        if self.was_refused
            && let Ok(Some(Err(failure))) =
                timeout(PROOF_OF_LIFE, Box::pin(self.open::<T>()?).next()).await
            && !failure.is(StatusCode::GONE)
        {
            return Err(failure);
        }
        self.was_refused = false;
        // Boxed, as a watch spends its life after the list, and there may be hundreds.
        Box::pin(self.list(emit)).await?;
        // The first list counts as up to date at once. After a failure, the watch must first show that
        // it works.
        if self.state == State::Starting {
            self.catch_up(emit);
        }

        let mut verdicts = pin!(self.checker().verdicts::<T::Metadata>());
        let mut ended_at_once = false;
        loop {
            match self.follow(&mut verdicts, emit).await {
                Ok(End::Expired) => ended_at_once = false,
                Ok(End::AtOnce) if !ended_at_once => ended_at_once = true,
                Ok(End::AtOnce) => {
                    return Err(Failure::unanswered("each watch ends as soon as it starts"));
                }
                Ok(End::Silent) => {
                    self.back_off(Failure::unanswered("the watch went silent"), emit).await;
                }
                Err(failure) if failure.is_throttled() => self.back_off(failure, emit).await,
                Err(failure) => return Err(failure),
            }
        }
    }

    async fn list<T: Encoded>(
        &mut self,
        emit: &mut (impl FnMut(Event<T>) + Send),
    ) -> Result<(), Failure> {
        emit(Event::ListStarted);
        let is_cached = mem::take(&mut self.starts_from_cache);
        let mut request = if is_cached { self.query.cached() } else { self.query.page(None) }?;
        let mut objects = 0;
        let version = loop {
            let visit = |object| {
                objects += 1;
                emit(Event::Listed(object));
            };
            let turn = self.is_optional.then(|| self.watcher.optional_lists.acquire());
            let turn = OptionFuture::from(turn).await;
            let page = self.watcher.reader.page(request.clone(), visit).await;
            drop(turn);
            match page {
                Ok(page) => match page.continue_.filter(|token| !token.is_empty()) {
                    None => break page.resource_version.filter(|version| !version.is_empty()),
                    token => request = self.query.page(token)?,
                },
                Err(failure) if failure.is_throttled() => self.back_off(failure, emit).await,
                // The pages came too slowly for their token, and would do so again.
                Err(failure) if failure.is(StatusCode::GONE) && objects > 0 => {
                    (request, objects) = (self.query.all_at_once()?, 0);
                    emit(Event::ListStarted);
                }
                Err(failure) => return Err(failure),
            }
        };
        // A watch from no version would begin by adding every object again.
        let version =
            version.ok_or_else(|| Failure::unanswered("the list has no resourceVersion"))?;
        self.position.send_replace(Position { version, objects });
        emit(Event::ListDone);
        Ok(())
    }

    /// One watch request, from its start to its end.
    async fn follow<T: Encoded>(
        &mut self,
        verdicts: &mut (impl Stream<Item = Verdict> + Unpin),
        emit: &mut impl FnMut(Event<T>),
    ) -> Result<End, Failure> {
        let mut arrivals = pin!(self.open::<T>()?);
        let timeout = self.watcher.timings.watch_timeout;
        let (started, proof) = (Instant::now(), PROOF_OF_LIFE.min(timeout / 2));
        let (mut answered_at, mut last_heard) = (None, started);
        loop {
            if self.state == State::Stale && answered_at.unwrap_or(started).elapsed() >= proof {
                if answered_at.is_some() {
                    self.catch_up(emit);
                } else {
                    // Some proxies hold the headers until the first change, and so does a dead network.
                    self.state = State::Unconfirmed;
                    self.confirmation.ask();
                }
            }
            let deadline = match self.state {
                State::Stale => answered_at.unwrap_or(started) + proof,
                _ => last_heard + timeout + SILENCE_MARGIN,
            };
            tokio::select! {
                biased;
                Some(verdict) = verdicts.next() => self.judge(verdict, emit)?,
                arrival = arrivals.next() => {
                    last_heard = Instant::now();
                    match arrival {
                        Some(Ok(Arrival::Headers)) => answered_at = Some(last_heard),
                        Some(Ok(Arrival::Change(change))) => self.deliver(change, emit)?,
                        Some(Ok(Arrival::LargeChange(change))) => {
                            self.deliver(change, emit)?;
                            // A hundred inputs can count one object, so each starts on a new connection.
                            if self.query.metadata_only {
                                return Ok(End::Expired);
                            }
                        }
                        Some(Err(failure)) => {
                            // 410 Gone is no refusal: the version is too old, and a new list fixes that.
                            self.was_refused = answered_at.is_none() && !failure.is(StatusCode::GONE);
                            return Err(failure);
                        }
                        None if started.elapsed() < proof => return Ok(End::AtOnce),
                        None => return Ok(End::Expired),
                    }
                }
                () = sleep_until(deadline) => {
                    if self.state != State::Stale {
                        return Ok(End::Silent);
                    }
                }
            }
        }
    }

    fn open<T: Encoded>(
        &self,
    ) -> Result<impl Stream<Item = Result<Arrival<T>, Failure>> + use<T>, Failure> {
        let timeout = self.watcher.timings.watch_timeout;
        let request = self.query.changes(&self.position.borrow().version, timeout)?;
        Ok(self.watcher.reader.watch(request))
    }

    fn deliver<T: Encoded>(
        &mut self,
        change: WatchEvent<T>,
        emit: &mut impl FnMut(Event<T>),
    ) -> Result<(), Failure> {
        let (event, object, growth): (fn(T) -> Event<T>, T, i64) = match change {
            WatchEvent::Added(object) => (Event::Added, object, 1),
            WatchEvent::Modified(object) => (Event::Modified, object, 0),
            WatchEvent::Deleted(object) => (Event::Deleted, object, -1),
            WatchEvent::Bookmark(bookmark) => {
                self.advance(&bookmark.metadata.resource_version, 0);
                return Ok(());
            }
            WatchEvent::Error(status) => return Err(status.into()),
        };
        let version = object.resource_version();
        let version =
            version.ok_or_else(|| Failure::unanswered("an object has no resourceVersion"))?;
        self.advance(version, growth);
        emit(event(object));
        Ok(())
    }

    fn advance(&self, version: &str, growth: i64) {
        self.position.send_modify(|position| {
            version.clone_into(&mut position.version);
            position.objects = position.objects.saturating_add_signed(growth);
        });
    }

    fn checker(&self) -> Checker {
        Checker {
            reader: self.watcher.reader.clone(),
            query: self.query.clone(),
            position: self.position.subscribe(),
            confirmation: self.confirmation.clone(),
            backoff: Backoff::new(self.watcher.timings.watch_backoff),
        }
    }

    fn judge<T>(
        &mut self,
        verdict: Verdict,
        emit: &mut impl FnMut(Event<T>),
    ) -> Result<(), Failure> {
        match verdict {
            Verdict::CurrentAt(instant) => {
                if self.state == State::Unconfirmed {
                    self.catch_up(emit);
                }
                self.confirmation.grant(instant);
            }
            Verdict::Behind => {
                return Err(Failure::unanswered("the watch lacks changes that etcd has"));
            }
            // The watch goes on, as it may still bring a rise.
            Verdict::Unknown(failure) => self.turn_stale(State::Unconfirmed, failure, emit),
        }
        Ok(())
    }

    fn catch_up<T>(&mut self, emit: &mut impl FnMut(Event<T>)) {
        self.state = State::CurrentSince(Instant::now());
        self.monitor.caught_up(&self.query);
        emit(Event::CaughtUp);
    }

    fn turn_stale<T>(&mut self, state: State, failure: Failure, emit: &mut impl FnMut(Event<T>)) {
        self.state = state;
        self.monitor.failed(&self.query, &failure);
        emit(Event::Failed(failure));
    }

    async fn back_off<T>(&mut self, failure: Failure, emit: &mut impl FnMut(Event<T>)) {
        // A watch that fails again soon after each recovery keeps backing off.
        if let State::CurrentSince(since) = self.state
            && since.elapsed() > self.watcher.timings.watch_backoff
        {
            self.backoff.reset();
        }
        let pause = self.backoff.after(&failure);
        self.turn_stale(State::Stale, failure, emit);
        sleep(pause).await;
    }
}
