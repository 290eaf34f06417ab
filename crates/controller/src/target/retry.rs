//! A request about a target that has failed, and when to make it again.

use std::{fmt::Display, time::Duration};

use http::StatusCode;
use kube::core::ApiResource;
use proportional_scaler_api::Readiness;
use tokio::time::Instant;

use crate::{
    cluster::{Backoff, Failure, remedy},
    report::Ready,
};

/// A failure, and how `Ready` puts it.
#[derive(Clone, Debug)]
pub(crate) struct FailedRequest {
    pub(crate) ready: Ready,
    pub(crate) failure: Failure,
}

#[derive(Debug)]
pub(crate) enum ReadError {
    /// A clear answer, which a quick retry would not change.
    Absent(Ready),
    Failed(FailedRequest),
}

pub(super) struct Retry {
    backoff: Backoff,
    failed: Option<Box<(Ready, Instant)>>,
}

impl FailedRequest {
    /// `rule` is the RBAC rule that the request needs: a kind, a subresource of it, and verbs.
    pub(crate) fn new(
        verb: &str,
        target: &impl Display,
        rule: (&ApiResource, Option<&str>, &str),
        failure: Failure,
    ) -> Self {
        let (ApiResource { group, plural, .. }, subresource, verbs) = rule;
        let resource = subresource.map_or_else(|| plural.clone(), |sub| format!("{plural}/{sub}"));
        match remedy::for_refusal(&failure, group, &resource, verbs) {
            Some(remedy) => {
                let message = format!("cannot {verb} {target}: {remedy} ({failure})");
                Self { ready: Ready::new(Readiness::Forbidden, message), failure }
            }
            None => Self::retrying(verb, target, failure),
        }
    }

    pub(crate) fn retrying(verb: &str, target: &impl Display, failure: Failure) -> Self {
        let message = format!("cannot {verb} {target}; retrying: {failure}");
        Self { ready: Ready::new(Readiness::ScaleFailed, message), failure }
    }

    pub(crate) fn is(&self, code: StatusCode) -> bool {
        self.failure.is(code)
    }
}

impl Retry {
    pub(crate) fn new(longest_pause: Duration) -> Self {
        Self { backoff: Backoff::new(longest_pause), failed: None }
    }

    pub(crate) fn fail(&mut self, request: FailedRequest, now: Instant) {
        self.failed = Some(Box::new((request.ready, now + self.backoff.after(&request.failure))));
    }

    pub(crate) fn reset(&mut self) {
        self.backoff.reset();
        self.failed = None;
    }

    pub(crate) fn ready(&self) -> Option<Ready> {
        self.failed.as_ref().map(|failed| failed.0.clone())
    }

    pub(crate) fn at(&self) -> Option<Instant> {
        self.failed.as_ref().map(|failed| failed.1)
    }
}
