//! Comparing a watch with etcd.
//!
//! A list with no resource version is a quorum read, whichever server answers it. The watch has shown
//! all that the list holds once it has reached the list's version. A quiet one never gets there, as
//! every kind's writes raise that version. But any addition or change leaves an object that is newer
//! than the watch, and a deletion alone leaves fewer objects. So no record of each object is needed.

use std::{sync::Arc, time::Duration};

use futures::{Stream, stream};
use kube::core::Status;
use tokio::{
    sync::watch::Receiver,
    time::{Instant, sleep, timeout},
};

use super::{
    confirmation::{Confirmation, VALIDITY},
    query::Query,
    reader::Reader,
    versioned::{Encoded, Versioned},
};
use crate::cluster::{backoff::Backoff, failure::Failure};

/// A watch that lacks changes, and delivers none for this long, will not deliver them.
const CATCH_UP_TIME: Duration = Duration::from_secs(2);

/// How far a watch has come.
#[derive(Clone, Default)]
pub(super) struct Position {
    /// The resource version up to which all changes have been delivered.
    pub(super) version: String,
    pub(super) objects: u64,
}

pub(super) enum Verdict {
    /// The watch had shown every change by then.
    CurrentAt(Instant),
    Behind,
    /// The check is made again after a pause.
    Unknown(Failure),
}

pub(super) struct Checker {
    pub(super) reader: Reader,
    pub(super) query: Query,
    pub(super) position: Receiver<Position>,
    pub(super) confirmation: Arc<Confirmation>,
    pub(super) backoff: Backoff,
}

/// What a list has shown. A version is `None` if it is no number, as an aggregated API's may be.
#[derive(Default)]
struct Listed {
    version: Option<u64>,
    newest_object: Option<u64>,
    objects: u64,
}

impl Checker {
    /// A verdict each time that a confirmation is wanted. It sends nothing in between.
    pub(super) fn verdicts<M: Encoded>(self) -> impl Stream<Item = Verdict> {
        stream::unfold((self, Duration::ZERO), |(mut checker, pause)| async move {
            sleep(pause).await;
            checker.confirmation.wanted().await;
            let verdict = Box::pin(checker.check::<M>()).await.unwrap_or_else(Verdict::Unknown);
            let pause = match &verdict {
                Verdict::Unknown(failure) => checker.backoff.after(failure),
                Verdict::CurrentAt(_) | Verdict::Behind => {
                    checker.backoff.reset();
                    Duration::ZERO
                }
            };
            Some((verdict, (checker, pause)))
        })
    }

    async fn check<M: Encoded>(&mut self) -> Result<Verdict, Failure> {
        let query = Query { metadata_only: true, ..self.query.clone() };
        let watched_before = number(&self.position.borrow().version);
        let (mut listed, mut token) = (Listed::default(), None);
        let asked_at = loop {
            let asked_at = Instant::now();
            let page =
                self.reader.page(query.page(token)?, |object: M| listed.add(&object)).await?;
            listed.version = page.resource_version.as_deref().and_then(number);
            // Versions go back only if etcd is restored from a backup, which no watch follows.
            if listed.version.zip(watched_before).is_some_and(|(listed, before)| listed < before) {
                return Ok(Verdict::Behind);
            }
            token = page.continue_.filter(|token| !token.is_empty());
            // A large collection is seldom quiet, so its watch soon makes the other pages needless.
            if token.is_none() || listed.is_overtaken_by(&self.position.borrow()) {
                break asked_at;
            }
        };
        while !listed.is_shown_by(&self.position.borrow_and_update()) {
            if !matches!(timeout(CATCH_UP_TIME, self.position.changed()).await, Ok(Ok(()))) {
                return Ok(Verdict::Behind);
            }
        }
        if asked_at.elapsed() >= VALIDITY {
            let message =
                format!("lists take over {VALIDITY:?}, too long to compare the watch with etcd");
            return Err(Status::failure(&message, "Timeout").with_code(504).boxed().into());
        }
        Ok(Verdict::CurrentAt(asked_at))
    }
}

impl Listed {
    fn add(&mut self, object: &impl Versioned) {
        self.newest_object = self.newest_object.max(object.resource_version().and_then(number));
        self.objects += 1;
    }

    fn is_overtaken_by(&self, watch: &Position) -> bool {
        self.version.zip(number(&watch.version)).is_some_and(|(list, watch)| list <= watch)
    }

    fn is_shown_by(&self, watch: &Position) -> bool {
        let versions = self.newest_object.zip(number(&watch.version));
        let has_each_object = versions.is_none_or(|(object, watch)| object <= watch);
        self.is_overtaken_by(watch) || has_each_object && self.objects == watch.objects
    }
}

fn number(version: &str) -> Option<u64> {
    version.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watch_is_current_only_if_it_has_each_object_and_no_other() {
        let listed = Listed { version: Some(90), newest_object: Some(50), objects: 3 };
        for (case, version, objects, is_current) in [
            ("quiet since the last change", "50", 3, true),
            ("missed a change or a replacement", "49", 3, false),
            ("missed a deletion", "60", 4, false),
            ("has seen a later addition", "91", 4, true),
            ("has only a count to compare", "opaque", 3, true),
            ("has only a count, and a wrong one", "opaque", 2, false),
        ] {
            let watch = Position { version: version.into(), objects };
            assert_eq!(listed.is_shown_by(&watch), is_current, "{case}");
        }
    }
}
